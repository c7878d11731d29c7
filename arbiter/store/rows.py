"""The plain values that go into and come out of the match store."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Final, NamedTuple, TypeAlias

from arbiter.store.database import InputRow, Row
from arbiter.store.database.checksums import checksum_of, seats_checksum, summary_checksum
from arbiter.store.database.heads import Head
from arbiter.store.options import OPTION_COLUMNS, MatchOptions

# Ratings are stored as whole numbers of this part, so that every database orders and returns them alike.
RATING_PARTS: Final = 10**9
# The hash of a seat token or an invitation code, to its seat.
Tokens: TypeAlias = dict[str, int]


class Addressed(NamedTuple):
    """A match's invitations to named players."""

    # The player that each such seat is kept for.
    players: Mapping[int, str] = {}
    sender_id: str = ""
    # The id of the match that this one repeats.
    rematch_of: str = ""


UNADDRESSED: Final = Addressed()


@dataclass(slots=True, repr=False)
class NewMatch:
    id: str
    game: str
    setup_digest: str
    setup: str
    terms: str
    secret: str
    commitment: str
    state: str
    tokens: Tokens
    options: MatchOptions
    # A second match with the same request is not created.
    request: str = ""
    owners: tuple[str, ...] = ()
    # The token hashes of quick-match tickets, in seat order. The match is created only if all still wait.
    tickets: tuple[str, ...] = ()
    # The match is created only if its sender may invite each of these players once more.
    addressed: Addressed = UNADDRESSED


class Damaged(ValueError):
    """The store does not hold what was stored. The message names the part, and never quotes it."""


class StoredMatch(NamedTuple):
    # From here to `request`, as in HEADER_COLUMNS.
    id: str
    game: str
    setup_digest: str
    terms: str
    secret: str
    commitment: str
    tokens: str
    request: str | None
    number: int
    created_ms: int
    summarized_inputs: int
    state: str
    claimed_seats: str | None
    result: str | None
    last_input_ms: int | None
    erased_ms: int | None
    checksum: int
    summary_checksum: int
    seats_checksum: int
    # For MatchOptions.load, which is left to the reader so that damage fails only this match.
    options: Row
    age_ms: int
    # How many inputs its tallies have shown. Only a match that is loaded with its inputs has these two.
    counted_inputs: int

    @classmethod
    def of(cls, row: Row, age_ms: int = 0, counted_inputs: int = 0) -> "StoredMatch":
        """From a row of MATCH_COLUMNS."""
        return cls._make((*row[: len(_OWN_COLUMNS)], row[len(_OWN_COLUMNS) :], age_ms, counted_inputs))

    def check(self) -> None:
        if not self._has_its_header():
            raise Damaged("its header fails its checksum")
        summary = summary_checksum(self.summarized_inputs, self.last_input_ms, self.state, self.result)
        if (self.summary_checksum, self.seats_checksum) != (summary, seats_checksum(self.claimed_seats)):
            raise Damaged("its summary fails its checksum")

    def check_input_count(self, count: int) -> None:
        if count < max(self.summarized_inputs, self.counted_inputs):
            raise Damaged(f"input {count + 1} is damaged or missing")

    def true_id(self) -> str:
        """The terms have the id too, in case that is what was damaged."""
        with suppress(ValueError, LookupError, TypeError):
            if (mended := self._replace(id=json.loads(self.terms)["match_id"]))._has_its_header():
                return mended.id
        return str(self.id)

    def _has_its_header(self) -> bool:
        header = checksum_of(zip(HEADER_COLUMNS, self[:_HEADER_FIELDS] + self.options, strict=True))
        return isinstance(self.created_ms, int) and self.checksum == header + self.number + self.created_ms


_OWN_COLUMNS: Final = StoredMatch._fields[:-3]
_HEADER_FIELDS: Final = _OWN_COLUMNS.index("number")
# With the number and the time of creation, what a match's `checksum` covers.
HEADER_COLUMNS: Final = [*_OWN_COLUMNS[:_HEADER_FIELDS], *OPTION_COLUMNS]
MATCH_COLUMNS: Final = ", ".join([*_OWN_COLUMNS, *OPTION_COLUMNS])


class StoredInput(NamedTuple):
    position: int
    line: str
    at_ms: int
    age_ms: int


class Summary(NamedTuple):
    """What lists show of a match, as of `head`. Empty text stands for none."""

    head: Head
    state: str
    claimed_seats: str
    result: str


class Grant(NamedTuple):
    """What comes with taking an invited seat."""

    token_hash: str
    seat: int
    player_id: str


@dataclass(slots=True)
class Batch:
    """One group commit. Each input and summary commits only if the store holds the head that it names."""

    driver: str
    inputs: list[InputRow] = field(default_factory=list)
    # The ids of the matches whose input commits only while `driver` holds them under a valid lease.
    leased: list[str] = field(default_factory=list)
    # By match id; each commits only with that match's input.
    grants: dict[str, Grant] = field(default_factory=dict)
    creations: list[NewMatch] = field(default_factory=list)
    summaries: list[Summary] = field(default_factory=list)
    # (player id, match id) for the matches that have ended.
    released: list[tuple[str, str]] = field(default_factory=list)
    made_at: float = field(default_factory=time.monotonic)


class Receipt(NamedTuple):
    # The ids of the matches whose input was not committed. The rest were.
    conflicts: set[str]
    # Those of them that the driver does not hold.
    unleased: set[str]
    # The number of each match that was created, by id.
    created: dict[str, int]
    now_ms: int


class Renewal(NamedTuple):
    """What a driver learns when it renews its lease."""

    # Its own lease had run out, or is new.
    lapsed: bool
    # The ids of the matches that it has just taken over.
    adopted: list[str]
    # The milliseconds left on each other driver's lease; negative once it has run out.
    others: dict[str, int]
    # Changes when the database's server restarts or is replaced, which may have cost it its last commits.
    server_start: str
