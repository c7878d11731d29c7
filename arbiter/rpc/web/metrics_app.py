"""What the metrics port answers: the two probes, and Prometheus's metrics on any other path."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, make_asgi_app
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send


class MetricsApp:
    def __init__(self, registry: CollectorRegistry, is_ready: Callable[[], bool]) -> None:
        self._metrics: ASGIApp = make_asgi_app(registry)
        self._is_ready = is_ready

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._route(scope["path"].rstrip("/"))(scope, receive, send)

    def _route(self, path: str) -> ASGIApp:
        if path == "/readyz" and not self._is_ready():
            return PlainTextResponse("NOT_SERVING\n", 503)
        if path in ("/readyz", "/livez"):
            return PlainTextResponse("SERVING\n")
        return self._metrics
