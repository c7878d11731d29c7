"""What every call goes through, whichever listener it came by: admission, metrics and errors."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable
from contextlib import aclosing
from time import perf_counter
from typing import Any, Final, Protocol

import structlog
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from arbiter.core.refusal import General, Refusal
from arbiter.rpc.caller import Caller
from arbiter.rpc.gate import Gate
from arbiter.rpc.refusals import RefusalLog
from arbiter.runtime.health import StoreHealth, unavailable
from arbiter.runtime.metrics import Metrics
from arbiter.store.database import StoreError

MAX_REQUEST_BYTES: Final = 1024 * 1024

log = structlog.get_logger()


class Service(Protocol):
    """Has a handler for each method, named in snake case, that takes the request and a Caller."""

    @property
    def descriptor(self) -> ServiceDescriptor: ...


class Method:
    def __init__(self, service: Service, descriptor: MethodDescriptor, metrics: Metrics) -> None:
        self.descriptor = descriptor
        self.path = f"/{service.descriptor.full_name}/{descriptor.name}"
        self.label = f"{service.descriptor.name}/{descriptor.name}"
        self.request_class = GetMessageClass(descriptor.input_type)
        self.handler = getattr(service, re.sub(r"(?<=.)([A-Z])", r"_\1", descriptor.name).lower())
        self.succeeded = metrics.calls.labels(self.label, "OK")
        if descriptor.server_streaming:
            self.open_streams = metrics.open_streams.labels(self.label)
        else:
            self.seconds = metrics.call_seconds.labels(self.label)

    def parse(self, request: Message | bytes) -> Message:
        if not isinstance(request, bytes):
            return request
        try:
            return self.request_class.FromString(request)
        except DecodeError:
            raise Refusal(
                General.INVALID_REQUEST, f"the message is no {self.descriptor.input_type.name}"
            ) from None


class Dispatcher:
    """Each call raises nothing but a Refusal, or its own cancellation."""

    def __init__(
        self,
        services: Iterable[Service],
        gate: Gate,
        refusals: RefusalLog,
        health: StoreHealth,
        metrics: Metrics,
    ) -> None:
        self._gate = gate
        self._refusals = refusals
        self._health = health
        self._metrics = metrics
        self.methods = [
            Method(service, descriptor, metrics)
            for service in services
            for descriptor in service.descriptor.methods
        ]

    async def unary(
        self, method: Method, request: Message | bytes, authorization: str, address: str
    ) -> Message:
        started = perf_counter()
        try:
            caller = await self._gate.admit(authorization, address)
            request = method.parse(request)
            response: Message = await method.handler(request, caller)
        except Exception as error:
            raise self._refusal(method, request, error) from None
        except asyncio.CancelledError:
            self._metrics.calls.labels(method.label, "CANCELLED").inc()
            raise
        finally:
            method.seconds.observe(perf_counter() - started)
        method.succeeded.inc()
        return response

    async def stream(
        self,
        method: Method,
        request: Message | bytes | AsyncIterator[bytes],
        authorization: str,
        address: str,
    ) -> AsyncGenerator[Any]:
        """Yields messages, or for Play their bytes.

        The listener must close this when its client goes, so that the stream's place is freed at once.
        """
        parsed: Any = None
        try:
            caller = await self._gate.admit(authorization, address)
            if isinstance(request, AsyncIterator):
                parsed = (method.parse(item) async for item in request)
            else:
                parsed = method.parse(request)
            with self._gate.streaming(caller), method.open_streams.track_inprogress():
                async with aclosing(method.handler(parsed, caller)) as responses:
                    async for response in responses:
                        yield response
        except Exception as error:
            raise self._refusal(method, parsed, error) from None
        except (asyncio.CancelledError, GeneratorExit):
            self._metrics.calls.labels(method.label, "CANCELLED").inc()
            raise
        method.succeeded.inc()

    async def standard(
        self, label: str, handler: Callable[[Any, Caller], AsyncGenerator[Any]], request: Any, address: str
    ) -> AsyncGenerator[Any]:
        """A stream of health or reflection, which needs no key and counts against its address's limits."""
        gate = self._gate
        try:
            caller = await gate.admit("", address)
            with gate.streaming(caller):
                async with aclosing(handler(request, caller)) as responses:
                    async for response in responses:
                        yield response
                        await asyncio.sleep(gate.delay_for(caller, 1))
        except Refusal as refusal:
            self._refusals.note(refusal, label)
            raise

    def _refusal(self, method: Method, request: object, error: Exception) -> Refusal:
        if isinstance(error, Refusal):
            refusal = error
        elif isinstance(error, StoreError):
            self._health.failed(error)
            refusal = unavailable()
        else:
            log.error("call failed", method=method.label, exc_info=error)
            refusal = Refusal(General.INTERNAL_ERROR, "the arbiter failed; its log has the details")
        self._metrics.calls.labels(method.label, refusal.reason.code.name).inc()
        self._refusals.note(refusal, method.label, getattr(request, "match_id", ""))
        return refusal
