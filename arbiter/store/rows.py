"""The plain values that go into and come out of the match store."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from arbiter.store.database import InputRow

# The hash of a seat token or an invitation code, to its seat.
Tokens: TypeAlias = dict[str, int]


@dataclass(slots=True, repr=False)
class NewMatch:
    id: str
    setup_digest: str
    setup: str
    terms: str
    secret: str
    commitment: str
    state: str
    tokens: Tokens
    no_spectators: bool = False
    creator: str = ""
    # A second match with the same request is not created.
    request: str | None = None
    deal: str | None = None
    start_limit_ms: int = 0
    owners: tuple[str, ...] = ()
    # Quick-match tickets, in seat order. The match is created only if all of them still wait.
    tickets: tuple[int, ...] = ()


class StoredMatch(NamedTuple):
    number: int
    id: str
    setup_digest: str
    terms: str
    secret: str
    commitment: str
    no_spectators: int
    creator: str
    deal: str | None
    start_limit_ms: int
    tokens: str
    created_ms: int
    state: str
    claimed_seats: str | None
    result: str | None
    age_ms: int = 0


class StoredInput(NamedTuple):
    position: int
    line: str
    age_ms: int


class Summary(NamedTuple):
    """What lists show of a match, as of its first `inputs` inputs. Empty text stands for none."""

    number: int
    inputs: int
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
    """One group commit. Each input names the index that it expects to take."""

    driver: str
    inputs: list[InputRow] = field(default_factory=list)
    # Matches whose input commits only while `driver` holds them under a valid lease.
    leased: list[int] = field(default_factory=list)
    # By match; each commits only with that match's input.
    grants: dict[int, Grant] = field(default_factory=dict)
    creations: list[NewMatch] = field(default_factory=list)
    summaries: list[Summary] = field(default_factory=list)
    # (player, match) for the matches that have ended.
    released: list[tuple[str, int]] = field(default_factory=list)
    made_at: float = field(default_factory=time.monotonic)


class Receipt(NamedTuple):
    # Matches whose input was not committed. The rest were.
    conflicts: set[int]
    # Those of them that the driver does not hold.
    unleased: set[int]
    # The number of each match that was created, by id.
    created: dict[str, int]
    now_ms: int


class Hold(NamedTuple):
    """What a driver learns when it renews its lease."""

    # Its own lease had run out, or is new.
    lapsed: bool
    # The ids of the matches that it has just taken over.
    adopted: list[str]
    # The milliseconds left on each other driver's lease; negative once it has run out.
    others: dict[str, int]
