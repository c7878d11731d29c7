"""The memory that a call's messages take, from their arrival until they are sent, charged to its caller."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AbstractContextManager, aclosing, nullcontext
from typing import Final

from google.protobuf.message import Message

from arbiter.core.refusal import General, Refusal
from arbiter.rpc.caller import Caller
from arbiter.runtime.costs.accounts import Account
from arbiter.runtime.costs.paying import metered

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


def holding_request(request: bytes, account: Account) -> AbstractContextManager[None]:
    if not account.limited:
        return nullcontext()
    if len(request.translate(None, _NOT_TAGS)) > MAX_REQUEST_TAGS:
        raise Refusal(General.LIMIT_REACHED, f"a request may hold {MAX_REQUEST_TAGS} messages and strings")
    return account.holding(CALL_BYTES + len(request) * PARSED_REQUEST_FACTOR)


async def write_when_room(
    write: Callable[[Message | bytes], Awaitable[bytes]], response: Message | bytes, account: Account
) -> bytes:
    size = response.ByteSize() if account.limited and isinstance(response, Message) else 0
    if size <= LARGE_RESPONSE_BYTES:
        return await write(response)
    # A tournament's watchers all wait with the same message.
    with account.sharing(id(response), size * UNWRITTEN_RESPONSE_FACTOR):
        async with account.room_to_answer():
            return await write(response)


def hold_until_sent(response: bytes, account: Account) -> None:
    """A unary call's task ends when its response has been sent, which its client can put off."""
    if (size := len(response) * UNSENT_RESPONSE_FACTOR) > CALL_BYTES and (task := asyncio.current_task()):
        account.note_unsent(size)
        task.add_done_callback(lambda _: account.note_unsent(-size))


def paced(responses: AsyncGenerator[bytes], caller: Caller) -> AsyncGenerator[bytes]:
    """Each is made when it is the caller's turn, and is charged for until it has been sent."""

    async def at_a_cost() -> AsyncGenerator[bytes]:
        async with aclosing(responses):
            await caller.account.wait_turn()
            while (response := await metered(caller.account, anext(responses, None))) is not None:
                account = caller.account
                account.note_unsent(size := len(response) * UNSENT_RESPONSE_FACTOR)
                try:
                    yield response
                finally:
                    account.note_unsent(-size)
                del response
                await caller.account.wait_turn()

    return at_a_cost() if caller.limited else responses
