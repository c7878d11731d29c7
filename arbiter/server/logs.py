"""The server's log: readable on a terminal, and otherwise one JSON object a line, on standard error."""

import json
import logging
import re
import sys
import traceback
from contextlib import suppress
from typing import Any, Final

import structlog
from structlog.typing import EventDict

LEVELS: Final = ("debug", "info", "warning", "error")
_MAX_CAUSES: Final = 5
# Made once, where structlog would make one for each line.
_encode = json.JSONEncoder(default=repr).encode


class _Stderr:
    def msg(self, line: str) -> None:
        # A full disk or a closed pipe under the log must not stop the referee.
        with suppress(OSError, ValueError):
            sys.stderr.write(line + "\n")

    debug = info = warning = error = critical = msg


def _traceback_without_values(error: BaseException | None) -> str:
    """Its frames and type, after those of its causes. Messages and variables may hold cards and tokens."""
    parts: list[str] = []
    while error is not None and len(parts) <= _MAX_CAUSES:
        parts.insert(0, "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__)
        error = error.__cause__ or error.__context__
    return "\n".join(parts)


def _describe_exception(_logger: object, _level: str, line: EventDict) -> EventDict:
    if raised := line.pop("exc_info", None):
        line["exception"] = _traceback_without_values(raised[1] if isinstance(raised, tuple) else raised)
        # asyncio goes on to quote the exception, and the arguments of the callback that raised it.
        line["event"] = re.split(r"[\n(]", line["event"])[0]
    return line


def configure_logs(level: str) -> None:
    processors: list[Any] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        _describe_exception,
    ]
    renderer: Any
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer()
    else:
        renderer = structlog.processors.JSONRenderer(lambda event, **_: _encode(event))
    structlog.configure(
        processors=[*processors, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Stderr(),
        cache_logger_on_first_use=True,
    )
    # What libraries log takes the same form.
    handler = logging.StreamHandler()
    strip = structlog.stdlib.ProcessorFormatter.remove_processors_meta
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processors=[strip, renderer], foreign_pre_chain=processors)
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
