"""A finished match as anyone can check it, and the check."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Final

from arbiter.core.log import digest_of, log_of
from arbiter.core.refereeing import Refereeing
from arbiter.core.refusal import Refusal
from arbiter.match.header import Header
from arbiter.match.inputs import Input
from arbiter.match.outcome import Result
from arbiter.match.referee import Referee

RECORD_VERSION: Final = 2


@dataclass(frozen=True, repr=False)
class Record:
    """The header and inputs, and what is claimed to follow from them."""

    header: Header
    inputs: tuple[Input, ...]
    terms_digest: str
    commitment: str
    entropy_seats: tuple[int, ...]
    log: tuple[str, ...]
    digest: str
    result: Result


class Altered(Exception):
    """A record does not hold together. The message names the first thing found wrong."""


def check_over(referee: Referee) -> Result:
    if referee.result is None:
        raise Refusal(Refereeing.MATCH_NOT_OVER, "the record is released when the match is over")
    return referee.result


def record_of(referee: Referee, log: Sequence[str] = ()) -> Record:
    """`log` is the match's, from a caller that has already made it."""
    result = check_over(referee)
    header, log = referee.header, tuple(log or log_of(referee.events))
    return Record(
        header=header,
        inputs=tuple(referee.inputs),
        terms_digest=header.terms_digest,
        commitment=header.commitment,
        entropy_seats=tuple(seat for seat, share in sorted(referee.entropy.items()) if share),
        log=log,
        digest=digest_of(log),
        result=result,
    )


def verify(record: Record, commitment: str | None = None, entropy: bytes | None = None) -> Referee:
    """Replays `record`, or raises Altered. `commitment` and `entropy` are what a player saved.

    Anyone can make a record that passes. Only its signature shows that the match took place.
    """
    if record.header.terms_digest != record.terms_digest:
        raise Altered(
            "the terms (match id, settings, cards, seats, clock or chosen seed) do not match their digest"
        )
    if record.header.commitment != record.commitment:
        raise Altered("the secret does not match the commitment")
    if commitment is not None and commitment != record.commitment:
        raise Altered("the commitment is not the one that you saved")
    referee = _replay(record)
    if entropy is not None and entropy not in referee.entropy.values():
        raise Altered("no seat joined with the entropy that you saved")
    for number, (claimed, actual) in enumerate(zip_longest(record.log, log_of(referee.events)), 1):
        if claimed != actual:
            raise Altered(f"log line {number} is {_quote(claimed)}, but the inputs give {_quote(actual)}")
    if referee.result is None:
        raise Altered("the inputs stop before the match is over")
    replayed = record_of(referee)
    if record.entropy_seats != replayed.entropy_seats:
        raise Altered("the seats said to have brought entropy are not those that did")
    if record.digest != replayed.digest:
        raise Altered("the digest does not match the log")
    if record.result != replayed.result:
        raise Altered("the result is not the one that the inputs give")
    return referee


def _replay(record: Record) -> Referee:
    """Stops early at a line that differs, which is a better clue than the illegal input it leads to."""
    referee = Referee(record.header)
    for number, entry in enumerate(record.inputs, 1):
        try:
            referee.check(entry)
        except Refusal as refusal:
            log = tuple(log_of(referee.events))
            if log != record.log[: len(log)]:
                break
            raise Altered(f"input {number} is not legal: {refusal}") from None
        referee.apply(entry)
    return referee


def _quote(line: str | None) -> str:
    return "missing" if line is None else repr(line)
