"""Standard health. The library's servicer writes under a lock, so one stalled watcher would freeze it."""

from collections.abc import AsyncGenerator, Iterable
from typing import Final

from google.protobuf.message import Message
from grpc_health.v1 import health_pb2
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from arbiter.rpc.caller import Caller
from arbiter.runtime.wakeup import Wakeup

HEALTH: Final = "grpc.health.v1.Health"
# The name that stays SERVING while the store is down, for probes that restart the process.
LIVENESS: Final = "liveness"


class HealthService:
    def __init__(self, services: Iterable[str]) -> None:
        self._names = {"", LIVENESS, *services}
        self._ready = False
        self._watchers: set[Wakeup] = set()

    def is_ready(self) -> bool:
        return self._ready

    def set_ready(self, ready: bool) -> None:
        self._ready = ready
        for watcher in self._watchers:
            watcher.wake()

    def check(self, request: HealthCheckRequest) -> HealthCheckResponse:
        if request.service not in self._names:
            return HealthCheckResponse(status=HealthCheckResponse.SERVICE_UNKNOWN)
        if self._ready or request.service == LIVENESS:
            return HealthCheckResponse(status=HealthCheckResponse.SERVING)
        return HealthCheckResponse(status=HealthCheckResponse.NOT_SERVING)

    def list(self) -> Message:
        statuses = {name: self.check(HealthCheckRequest(service=name)) for name in self._names}
        # The published type stubs lack this message.
        response: Message = health_pb2.HealthListResponse(statuses=statuses)  # type: ignore[attr-defined]
        return response

    async def watch(self, request: HealthCheckRequest, caller: Caller) -> AsyncGenerator[HealthCheckResponse]:
        self._watchers.add(caller.wakeup)
        sent = None
        try:
            while True:
                if (response := self.check(request)) != sent:
                    yield (sent := response)
                await caller.wakeup.wait()
        finally:
            self._watchers.discard(caller.wakeup)
