"""The server's log: readable on a terminal, and otherwise one JSON object a line, on standard error."""

import json
import logging
import sys
from contextlib import suppress
from typing import Any

import structlog

LEVELS = ("debug", "info", "warning", "error")
# Made once, where structlog would make one for each line.
_encode = json.JSONEncoder(default=repr).encode


class _Stderr:
    def msg(self, line: str) -> None:
        # A full disk or a closed pipe under the log must not stop the referee.
        with suppress(OSError, ValueError):
            sys.stderr.write(line + "\n")

    debug = info = warning = error = critical = msg


def configure_logs(level: str) -> None:
    # Tracebacks are plain, since the richer forms print local variables, and those hold cards and tokens.
    processors: list[Any] = [structlog.processors.add_log_level, structlog.processors.TimeStamper(fmt="iso")]
    renderer: Any
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    else:
        renderer = structlog.processors.JSONRenderer(lambda event, **_: _encode(event))
        processors.append(structlog.processors.format_exc_info)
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
