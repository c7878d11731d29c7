"""The memory that a call's messages take, from their arrival until they are sent, charged to its caller."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, Final, TypeAlias

from google.protobuf.message import Message

from arbiter.core.refusal import General, Refusal
from arbiter.rpc.caller import Caller
from arbiter.rpc.heartbeats import Send
from arbiter.rpc.method import Method
from arbiter.runtime.costs.accounts import Account
from arbiter.runtime.costs.paying import PAYER

# How a listener gets the next message of a client's stream, or None at its end.
Receive: TypeAlias = Callable[[], Awaitable[bytes | None]]

# What an open call takes besides its messages.
CALL_BYTES: Final = 12 * 1024
LARGE_RESPONSE_BYTES: Final = 64 * 1024
# What a message takes, as a multiple of its size. A request of many empty values is the costliest to parse,
# and a listener makes its own copy of what it sends.
PARSED_REQUEST_FACTOR: Final = 32
UNWRITTEN_RESPONSE_FACTOR: Final = 6
UNSENT_RESPONSE_FACTOR: Final = 2

# A request is parsed in one step, and this many nested messages take about 20 ms and 16 MB.
MAX_REQUEST_TAGS: Final = 200_000
# Protobuf begins each nested message and each string with a tag, whose lowest three bits are 2.
_NOT_TAGS: Final = bytes(byte for byte in range(256) if byte & 7 != 2)


def hold_request(request: bytes, account: Account) -> int:
    """Returns how many bytes to release when the request is done with."""
    if not account.limited:
        return 0
    if len(request) > MAX_REQUEST_TAGS and len(request.translate(None, _NOT_TAGS)) > MAX_REQUEST_TAGS:
        raise Refusal(General.LIMIT_REACHED, f"a request may hold {MAX_REQUEST_TAGS} messages and strings")
    size = CALL_BYTES + len(request) * PARSED_REQUEST_FACTOR
    account.check_room(size)
    account.hold(size)
    return size


class Requests:
    """Reads a stream's requests. Each is charged for until the next is asked for, or until `close`."""

    def __init__(self, method: Method, source: bytes | Receive, caller: Caller) -> None:
        self._method = method
        self._source = source
        self._caller = caller
        self._payer = caller.account
        self._held = 0

    async def next(self) -> Any:
        """None at the end. One of many is parsed only when it is the caller's turn."""
        self.close()
        source = self._source
        request = source if isinstance(source, bytes) else await source()
        if request is None:
            return None
        account = self._payer = self._caller.account
        self._held = hold_request(request, account)
        if request is not source:
            await account.wait_for_calls()
            await account.wait_turn()
        return await self._method.read(request)

    def close(self) -> None:
        self._payer.release(self._held)
        self._held = 0


async def write_when_room(method: Method, response: Any, account: Account) -> bytes:
    is_weighed = account.limited and not isinstance(response, bytes)
    size: int = response.ByteSize() if is_weighed else 0
    if size <= LARGE_RESPONSE_BYTES:
        return await method.write(response)
    return await _write_large(method, response, size, account)


async def _write_large(method: Method, response: Message, size: int, account: Account) -> bytes:
    """One at a time, and they leave most of the caller's memory to its other calls."""
    # A tournament's watchers all wait with the same message.
    with account.sharing(id(response), size * UNWRITTEN_RESPONSE_FACTOR):
        async with account.place("large answer", 1):
            await account.wait_for_room()
            data = await method.write(response)
    return data


def hold_until_sent(response: bytes, account: Account) -> None:
    """A unary call's task ends when its response has been sent, which its client can put off."""
    if (size := len(response) * UNSENT_RESPONSE_FACTOR) > CALL_BYTES and (task := asyncio.current_task()):
        account.note_unsent(size)
        task.add_done_callback(lambda _: account.note_unsent(-size))


async def send_all(
    method: Method, responses: AsyncIterator[Any], caller: Caller, send: Send, on_first: Callable[[], None]
) -> None:
    data = await _write_next(method, responses, caller)
    if data is not None:
        on_first()
    while data is not None:
        await send_at_a_cost(data, send, caller)
        # Or an idle stream would keep its last message, uncharged.
        data = None
        data = await _write_next(method, responses, caller)


async def _write_next(method: Method, responses: AsyncIterator[Any], caller: Caller) -> bytes | None:
    """Only its bytes are kept and charged for, since the message takes several times as much."""
    try:
        response = await anext(responses)
    except StopAsyncIteration:
        return None
    if isinstance(response, bytes):
        return await method.write(response)
    # One piece of news can wake all of a caller's streams at once.
    await caller.account.wait_turn()
    return await write_when_room(method, response, caller.account)


async def send_at_a_cost(response: bytes, send: Send, caller: Caller) -> None:
    """A stream's message is charged for until it is sent. The next is then made at the caller's turn."""
    account, size = caller.account, len(response) * UNSENT_RESPONSE_FACTOR
    if PAYER.get() is not account:
        PAYER.set(account)
    account.note_unsent(size)
    try:
        await send(response)
    finally:
        account.note_unsent(-size)
    await account.wait_turn()
