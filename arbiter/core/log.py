"""The canonical log and its digest."""

from collections.abc import Iterable
from hashlib import sha256

from arbiter.core.game import Event


def log_of(events: Iterable[Event]) -> list[str]:
    return [line for event in events for line in event.lines()]


def digest_of(log: Iterable[str]) -> str:
    return sha256("\n".join([*log, ""]).encode()).hexdigest()
