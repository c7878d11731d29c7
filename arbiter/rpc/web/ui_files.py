"""Serves the built web client, which `make web` writes to ui/."""

import gzip
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Final

from starlette.responses import Response

_FOLDER: Final = Path(__file__).with_name("ui")
_MEDIA_TYPES: Final = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
}
_HEADERS: Final = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
        " base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
    "vary": "Accept-Encoding",
}


class UiFile:
    """Held in memory, so that no request's path ever reaches the disk."""

    def __init__(self, path: Path) -> None:
        self._media_type = _MEDIA_TYPES[path.suffix]
        self._plain = path.read_bytes()
        self._packed = gzip.compress(self._plain)
        self._headers = {**_HEADERS, "etag": f'W/"{sha256(self._plain).hexdigest()[:32]}"'}

    def response_to(self, request: Mapping[str, str]) -> Response:
        if request.get("if-none-match") == self._headers["etag"]:
            return Response(None, 304, self._headers)
        if "gzip" in request.get("accept-encoding", ""):
            return Response(self._packed, 200, self._headers | {"content-encoding": "gzip"}, self._media_type)
        return Response(self._plain, 200, self._headers, self._media_type)


def read_ui() -> dict[str, UiFile]:
    """The files, by their path in a URL."""
    files = {f"/{path.name}": UiFile(path) for path in _FOLDER.iterdir() if path.suffix in _MEDIA_TYPES}
    return {"/": files["/index.html"], **files}
