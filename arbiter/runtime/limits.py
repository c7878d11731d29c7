"""The limits that an operator may change, with `arbiter serve --limit NAME=NUMBER`."""

from dataclasses import dataclass, field
from typing import Any

from arbiter.core.refusal import General, Refusal


def _limit(default: int, meaning: str) -> Any:
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True)
class Limits:
    """Each holds for one replica. On a server without keys, every caller has an operator's."""

    live_matches: int = _limit(100_000, "unfinished matches")
    streams: int = _limit(20_000, "open streams")
    stream_seats: int = _limit(20_000, "seats on one Play stream")
    arriving_megabytes: int = _limit(128, "megabytes held for requests that are arriving or waiting")
    operator_calls_per_second: int = _limit(50_000, "calls a second from one operator")
    caller_calls_per_second: int = _limit(1_000, "calls a second from any other caller")
    caller_loop_ms_per_second: int = _limit(100, "ms a second of the event loop for one caller")
    shared_loop_ms_per_second: int = _limit(250, "ms a second of the event loop for all who need more")
    caller_rows_per_second: int = _limit(5_000, "inputs and matches stored a second for one caller")
    caller_abandoned_moves_per_hour: int = _limit(10_000, "house bots' moves an hour in abandoned matches")
    caller_megabytes: int = _limit(48, "megabytes held for one caller")
    caller_arriving_megabytes: int = _limit(16, "megabytes of one caller's unread requests")
    caller_live_matches: int = _limit(100, "unfinished matches that one player has created")
    caller_streams: int = _limit(200, "open streams of one caller that is not an operator")
    caller_guests_per_minute: int = _limit(20, "guest keys a minute for one address")
    guests_per_minute: int = _limit(300, "guest keys a minute")

    def reached(self, name: str) -> Refusal:
        meaning = self.__dataclass_fields__[name].metadata["meaning"]
        return Refusal(
            General.LIMIT_REACHED, f"the limit of {getattr(self, name)} {meaning} is reached ({name})"
        )
