"""The ids by which a caller follows its call through our log: `x-request-id` and W3C's `traceparent`."""

import re
from collections.abc import Mapping
from typing import Final, TypeAlias

from arbiter.runtime.bounded_log import REQUEST_IDS

Headers: TypeAlias = tuple[tuple[str, str], ...]

_TRACE: Final = r"-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}"
# Each header's field in the log, and its form. A traceparent of a version after 00 may have more parts.
HEADERS: Final = {
    "x-request-id": ("request_id", re.compile(r"[ -~]{1,200}")),
    "traceparent": (
        "traceparent",
        re.compile(rf"00{_TRACE}|(?!00|ff)[0-9a-f]{{2}}{_TRACE}(-[!-~]{{1,144}})?"),
    ),
}


def take_request_ids(headers: Mapping[str, str]) -> Headers:
    """Puts the ids in the running call's log lines, and returns them to echo. It ignores a malformed one."""
    fields, echo = {}, []
    for name, (field, form) in HEADERS.items():
        if (value := headers.get(name)) and form.fullmatch(value):
            fields[field] = value
            echo.append((name, value))
    REQUEST_IDS.set(fields)
    return tuple(echo)
