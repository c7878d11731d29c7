"""What every call goes through, whichever listener it came by: admission, costs, metrics and errors.

Each loop over a stream deletes a message that it has passed on, or an idle stream would keep it uncharged.
"""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable
from contextlib import ExitStack, aclosing, suppress
from time import perf_counter
from typing import Any, Final, Protocol

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from arbiter.core.refusal import Code, General, Refusal
from arbiter.rpc.access import AUDIENCES
from arbiter.rpc.bounds import BOUNDS
from arbiter.rpc.call_log import SLOW_SECONDS, CallLog, note_match
from arbiter.rpc.caller import Caller
from arbiter.rpc.gate import Gate
from arbiter.rpc.heartbeats import with_heartbeats
from arbiter.rpc.message_costs import hold_until_sent, holding_request, paced, write_when_room
from arbiter.runtime.costs.accounts import LISTENER_SECONDS, REFUSAL_SECONDS, Account
from arbiter.runtime.costs.arrivals import Arrival
from arbiter.runtime.costs.paying import PAYER, metered
from arbiter.runtime.health import StoreHealth, unavailable
from arbiter.runtime.metrics import Metrics
from arbiter.store.database import StoreError

MAX_REQUEST_BYTES: Final = 1024 * 1024
# A request this short costs next to nothing to parse.
_SHORT_BYTES: Final = 500


class Service(Protocol):
    """Has a handler for each method, named in snake case, that takes the request and a Caller."""

    @property
    def descriptor(self) -> ServiceDescriptor: ...


class Method:
    # A message with nothing in it.
    empty = b""

    def __init__(self, service: Service, descriptor: MethodDescriptor, metrics: Metrics) -> None:
        self.descriptor = descriptor
        self.path = f"/{service.descriptor.full_name}/{descriptor.name}"
        self.label = f"{service.descriptor.name}/{descriptor.name}"
        self.audience = AUDIENCES[self.label]
        self.bound = BOUNDS[self.label]
        self.is_move = descriptor.name == "SubmitAction"
        self.is_play = descriptor.name == "Play"
        self.request_class = GetMessageClass(descriptor.input_type)
        self.handler = getattr(service, re.sub(r"(?<=.)([A-Z])", r"_\1", descriptor.name).lower())
        self.succeeded = metrics.calls.labels(self.label, "OK")
        if descriptor.server_streaming:
            self.open_streams = metrics.open_streams.labels(self.label)
        else:
            self.seconds = metrics.call_seconds.labels(self.label)

    async def read(self, request: bytes) -> Message:
        try:
            return self.request_class.FromString(request)
        except DecodeError:
            raise Refusal(
                General.INVALID_REQUEST, f"the message is no {self.descriptor.input_type.name}"
            ) from None

    async def write(self, response: Message | bytes) -> bytes:
        return response if isinstance(response, bytes) else response.SerializeToString()


class Dispatcher:
    """Each call raises nothing but a Refusal, or its own cancellation."""

    def __init__(
        self,
        services: Iterable[Service],
        gate: Gate,
        call_log: CallLog,
        health: StoreHealth,
        metrics: Metrics,
    ) -> None:
        self._gate = gate
        self._call_log = call_log
        self._health = health
        self._metrics = metrics
        self.methods = [
            Method(service, descriptor, metrics)
            for service in services
            for descriptor in service.descriptor.methods
        ]

    async def screen(self, method: Method, authorization: str, arrival: Arrival) -> None:
        """For before a request is read. Its caller is admitted again afterwards, in case of a revocation."""
        if arrival.is_whole and arrival.unread + arrival.read < _SHORT_BYTES:
            return
        about: dict[str, Any] = {}
        try:
            caller = await self._admit(authorization, arrival, about)
            method.audience.check(caller)
        except Exception as error:
            raise await self._refusal(method, None, about, error) from None
        # Or the call would count twice.
        caller.account.charge_calls(-1)

    async def pace(self, arrival: Arrival, payer: Account | None = None) -> None:
        """Waits for the turn of a listener's own work, which `payer` or else the address pays for."""
        await _take_turn(payer or self._gate.account_of(arrival.address), arrival)

    async def unary(self, method: Method, request: bytes, authorization: str, arrival: Arrival) -> bytes:
        started = perf_counter()
        about: dict[str, Any] = {}
        try:
            caller = await self._begin(request, authorization, arrival, about)
            method.audience.check(caller)
            if caller.account.limited:
                response = await self._answer_at_a_cost(method, request, caller)
                if method.is_move:
                    caller.account.excuse_move(perf_counter() - started)
            else:
                response = await self._answer(method, request, caller)
        except Exception as error:
            raise await self._refusal(method, request, about, error) from None
        except asyncio.CancelledError:
            self._metrics.calls.labels(method.label, "CANCELLED").inc()
            raise
        finally:
            method.seconds.observe(seconds := perf_counter() - started)
            if seconds > SLOW_SECONDS:
                self._call_log.slow(method.label, about, seconds)
        method.succeeded.inc()
        self._call_log.answered(method.label, about)
        return response

    async def stream(
        self,
        method: Method,
        request: bytes | AsyncIterator[bytes],
        authorization: str,
        arrival: Arrival,
        beating: bool = False,
    ) -> AsyncGenerator[bytes]:
        """The listener must close this when its client goes, so that the stream's place is freed at once."""
        about: dict[str, Any] = {}
        try:
            caller = await self._begin(request, authorization, arrival, about, method.is_play)
            method.audience.check(caller)
            with self._gate.streaming(caller), method.open_streams.track_inprogress():
                responses = self._responses(method, request, caller)
                if beating:
                    responses = with_heartbeats(responses, method.empty)
                async with aclosing(paced(responses, caller)) as messages:
                    async for response in messages:
                        yield response
                        del response
        except Exception as error:
            raise await self._refusal(method, request, about, error) from None
        except (asyncio.CancelledError, GeneratorExit):
            self._metrics.calls.labels(method.label, "CANCELLED").inc()
            raise
        method.succeeded.inc()

    async def standard(
        self,
        label: str,
        handler: Callable[[Any, Caller], AsyncGenerator[Any]],
        request: Any,
        arrival: Arrival,
    ) -> AsyncGenerator[bytes]:
        """A stream of health or reflection, which needs no key and counts against its address's limits."""

        async def responses(caller: Caller) -> AsyncGenerator[bytes]:
            async with aclosing(handler(request, caller)) as messages:
                async for message in messages:
                    yield message.SerializeToString()
                    caller.account.charge_calls(1)
                    await caller.account.wait_for_calls()

        try:
            caller = await self._begin(request, "", arrival, {})
            with self._gate.streaming(caller):
                async with aclosing(paced(responses(caller), caller)) as messages:
                    async for response in messages:
                        yield response
        except Refusal as refusal:
            self._call_log.refused(refusal, label)
            raise

    async def _begin(
        self,
        request: object,
        authorization: str,
        arrival: Arrival,
        about: dict[str, Any],
        plays: bool = False,
    ) -> Caller:
        if isinstance(request, bytes) and len(request) > arrival.read + _SHORT_BYTES:
            arrival.hold_read(len(request))
        caller = await self._admit(authorization, arrival, about, plays)
        arrival.begin()
        return caller

    async def _admit(
        self, authorization: str, arrival: Arrival, about: dict[str, Any], plays: bool = False
    ) -> Caller:
        """Even a refusal waits its turn. A flood that is answered at once only comes back the sooner."""
        try:
            caller = await self._gate.admit(authorization, arrival.address, about, plays)
        except Refusal as refusal:
            if refusal.reason is not General.SHUTTING_DOWN:
                await self.pace(arrival)
            raise
        await _take_turn(caller.account, arrival)
        return caller

    async def _answer(self, method: Method, data: bytes, caller: Caller) -> bytes:
        request = await method.read(data)
        note_match(caller.about, request)
        response = await method.handler(request, caller)
        return await write_when_room(method.write, response, caller.account)

    async def _answer_at_a_cost(self, method: Method, request: bytes, caller: Caller) -> bytes:
        account = caller.account
        with holding_request(request, account):
            async with account.place(method.label, method.bound.at_once):
                await account.wait_turn()
                response = await metered(account, self._answer(method, request, caller))
        hold_until_sent(response, account)
        return response

    async def _responses(
        self, method: Method, request: bytes | AsyncIterator[bytes], caller: Caller
    ) -> AsyncGenerator[bytes]:
        with ExitStack() as stack:
            parsed: Message | AsyncIterator[Message]
            if isinstance(request, bytes):
                stack.enter_context(holding_request(request, caller.account))
                parsed = await method.read(request)
                note_match(caller.about, parsed)
            else:
                parsed = _requests(method, request, caller)
            async with aclosing(method.handler(parsed, caller)) as responses:
                first = True
                async for response in responses:
                    if first:
                        self._call_log.answered(method.label, caller.about)
                        first = False
                    if isinstance(response, Message):
                        # One piece of news can wake all of a caller's streams at once.
                        await caller.account.wait_turn()
                    data = await write_when_room(method.write, response, caller.account)
                    # Only its bytes are charged for, and the message takes several times as much.
                    del response
                    yield data
                    del data

    async def _refusal(
        self, method: Method, request: object, about: dict[str, Any], error: Exception
    ) -> Refusal:
        if isinstance(error, Refusal):
            refusal = error
            # A caller is refused before its request is read, but the log should say which match it missed.
            if (
                error.reason.code in (Code.UNAUTHENTICATED, Code.PERMISSION_DENIED)
                and isinstance(request, bytes)
                and len(request) < _SHORT_BYTES
            ):
                with suppress(Refusal):
                    note_match(about, await method.read(request))
        elif isinstance(error, StoreError):
            self._health.doubt(error)
            refusal = unavailable()
        elif isinstance(error, (OSError, MemoryError)):
            self._call_log.short_of_resources(method.label, about, error)
            refusal = Refusal(General.OUT_OF_RESOURCES, "the server is short of workers, memory or files")
        else:
            self._call_log.failed(method.label, about, error)
            refusal = Refusal(General.INTERNAL_ERROR, "the arbiter failed; its log has the details")
        # Its frames hold the parsed request, and may be in a cycle that only a garbage collection would free.
        error.__traceback__ = error.__context__ = None
        self._metrics.calls.labels(method.label, refusal.reason.code.name).inc()
        self._call_log.refused(refusal, method.label, about)
        if (payer := PAYER.get()) and payer.limited:
            payer.charge_time(REFUSAL_SECONDS)
        return refusal


async def _take_turn(account: Account, arrival: Arrival) -> None:
    arrival.charge_to(account)
    if account.limited:
        await account.wait_turn()
        account.charge_time(LISTENER_SECONDS)


async def _requests(method: Method, stream: AsyncIterator[bytes], caller: Caller) -> AsyncIterator[Message]:
    """Each is parsed only when it is the caller's turn, and is charged for until the next is asked for."""
    async for request in stream:
        with holding_request(request, account := caller.account):
            await account.wait_for_calls()
            await account.wait_turn()
            yield await method.read(request)
        del request
