"""What every call goes through, whichever listener it came by: admission, costs, metrics and errors."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing, closing, nullcontext, suppress
from functools import partial
from time import perf_counter
from typing import Any, Final

from arbiter.core.refusal import Code, General, Refusal
from arbiter.rpc.call_log import SLOW_SECONDS, CallLog, note_match
from arbiter.rpc.caller import Caller
from arbiter.rpc.gate import Gate
from arbiter.rpc.heartbeats import Heartbeats, Send
from arbiter.rpc.message_costs import (
    Receive,
    Requests,
    hold_request,
    hold_until_sent,
    send_all,
    send_at_a_cost,
    write_when_room,
)
from arbiter.rpc.method import Method, Service
from arbiter.runtime.costs.accounts import LISTENER_SECONDS, REFUSAL_SECONDS, Account
from arbiter.runtime.costs.arrivals import Arrival
from arbiter.runtime.costs.paying import PAYER, metered
from arbiter.runtime.health import StoreHealth, unavailable
from arbiter.runtime.metrics import Metrics
from arbiter.store.database import StoreError

# A request this short costs next to nothing to parse.
_SHORT_BYTES: Final = 500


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
        request: bytes | Receive,
        authorization: str,
        arrival: Arrival,
        send: Send,
        beating: bool = False,
    ) -> None:
        """The listener must cancel this when its client goes, so that the stream's place is freed at once."""
        about: dict[str, Any] = {}
        try:
            caller = await self._begin(request, authorization, arrival, about, method.is_play)
            method.audience.check(caller)
            with self._gate.streaming(caller), method.open_streams.track_inprogress():
                async with Heartbeats(send, method.empty) if beating else nullcontext(send) as send:
                    await metered(caller.account, self._respond(method, request, caller, send))
        except Exception as error:
            raise await self._refusal(method, request, about, error) from None
        except asyncio.CancelledError:
            self._metrics.calls.labels(method.label, "CANCELLED").inc()
            raise
        method.succeeded.inc()

    async def standard(
        self,
        label: str,
        handler: Callable[[Any, Caller], AsyncGenerator[Any]],
        request: Any,
        arrival: Arrival,
        send: Send,
    ) -> None:
        """A stream of health or reflection, which needs no key and counts against its address's limits."""
        try:
            caller = await self._begin(request, "", arrival, {})
            with self._gate.streaming(caller):
                await metered(caller.account, _send_each_as_a_call(handler(request, caller), send, caller))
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
        return await write_when_room(method, response, caller.account)

    async def _answer_at_a_cost(self, method: Method, request: bytes, caller: Caller) -> bytes:
        account = caller.account
        held = hold_request(request, account)
        try:
            async with account.place(method.label, method.bound.at_once):
                await account.wait_turn()
                response = await metered(account, self._answer(method, request, caller))
        finally:
            account.release(held)
        hold_until_sent(response, account)
        return response

    async def _respond(self, method: Method, source: bytes | Receive, caller: Caller, send: Send) -> None:
        with closing(Requests(method, source, caller)) as requests:
            await caller.account.wait_turn()
            request = await requests.next() if isinstance(source, bytes) else requests
            note_match(caller.about, request)
            answered = partial(self._call_log.answered, method.label, caller.about)
            async with aclosing(method.handler(request, caller)) as responses:
                await send_all(method, responses, caller, send, answered)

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


async def _send_each_as_a_call(responses: AsyncGenerator[Any], send: Send, caller: Caller) -> None:
    async with aclosing(responses):
        async for response in responses:
            await send_at_a_cost(response.SerializeToString(), send, caller)
            caller.account.charge_calls(1)
            await caller.account.wait_for_calls()
