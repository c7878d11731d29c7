"""What a tournament is to be: its entrants, its system and its length, checked against the limits."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Final

from arbiter.core.refusal import invalid_request
from arbiter.match.header import MAX_CLOCK_MS, MIN_DECISION_MS, check_name

MAX_ENTRANTS: Final = 128
MAX_SEATS: Final = 4
MAX_PAIRINGS: Final = 10_000
MAX_MATCHES: Final = 10_000_000
MAX_ELO: Final = 1000
DEFAULT_DECISION_MS: Final = 10_000


class System(StrEnum):
    ROUND_ROBIN = "round-robin"
    # The first entrant meets each of the others.
    GAUNTLET = "gauntlet"
    SWISS = "swiss"
    ELIMINATION = "elimination"


class Kind(StrEnum):
    HOUSE = "house"
    PYTHON = "python"
    STDIO = "stdio"
    COMMAND = "command"
    REMOTE = "remote"


def _require(option: str, holds: bool, message: str) -> None:
    """The refusal's note names the option to change, for a caller that knows where that was given."""
    if not holds:
        refusal = invalid_request(message)
        refusal.add_note(option)
        raise refusal


@dataclass(frozen=True)
class Entrant:
    name: str
    kind: Kind
    # The house bot's name, the Python reference, the command line or the player's id.
    source: str
    # A folder that is all this bot's own, where it is started and its source is looked for. It may be empty.
    folder: str = ""
    # Whether it was handed in, as a folder, a zip or a file in a folder of bots, and so is a stranger's.
    entry: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        _require("bots", bool(self.name.strip()), "a bot's name is empty")
        check_name(self.name, "a bot's name")


@dataclass(frozen=True)
class Sprt:
    """A sequential test of "the first entrant leads by elo0" against "it leads by elo1"."""

    elo0: float
    elo1: float
    # The chances of accepting elo1 when elo0 is true, and the reverse.
    alpha: float = 0.05
    beta: float = 0.05

    def __post_init__(self) -> None:
        _require(
            "sprt",
            -MAX_ELO <= self.elo0 < self.elo1 <= MAX_ELO,
            f"the sequential test needs two Elo bounds from -{MAX_ELO} to {MAX_ELO}, the lower one first",
        )
        _require(
            "sprt_errors",
            all(1e-6 <= rate < 0.5 for rate in (self.alpha, self.beta)),
            "the sequential test's error rates run from 0.000001 to below 0.5",
        )


@dataclass(frozen=True)
class Plan:
    """The same for every game. The game, its settings and the secret are kept beside it.

    It is stored as the JSON of these classes, so a field keeps its name, and a new one has a default.
    """

    # In seeding order, for Swiss and elimination.
    entrants: tuple[Entrant, ...]
    # For each pairing. In elimination it is the N of best-of-N; with a sequential test, the most to play.
    matches: int
    system: System = System.ROUND_ROBIN
    seats: int = 2
    # Swiss only. 0: enough to leave one entrant unbeaten.
    rounds: int = 0
    # Whether house and Python bots play each deal from every seat. None: only house bots, which forget it.
    duplicate: bool | None = None
    decision_ms: int = DEFAULT_DECISION_MS
    sprt: Sprt | None = None
    # Gauntlet only. Every pairing gets the same deals from the same seats, so its bots must be trusted.
    same_deals: bool = False
    # Two seats only. Each result comes with its luck, and the verdict is also given with that taken out.
    luck: bool = False
    # Whether entrants come one by one, as on a server. It may then have fewer than it needs to start.
    enrolling: bool = False

    def __post_init__(self) -> None:
        size = self._size
        _require("seats", 2 <= self.seats <= MAX_SEATS, f"seats runs from 2 to {MAX_SEATS}, not {self.seats}")
        _require(
            "bots",
            self.seats <= size <= MAX_ENTRANTS,
            f"matches of {self.seats} seats need from {self.seats} to {MAX_ENTRANTS} bots, not {size}",
        )
        _require("bots", len(set(self.names)) == len(self.entrants), "two bots have the same name")
        _require("matches", self.matches >= 1, f"matches must be at least 1, not {self.matches}")
        _require(
            "decision_time",
            MIN_DECISION_MS <= self.decision_ms <= MAX_CLOCK_MS,
            f"the decision time runs from {MIN_DECISION_MS / 1000} to {MAX_CLOCK_MS // 1000} seconds",
        )
        if self.system in (System.SWISS, System.ELIMINATION):
            _require("seats", self.seats == 2, f"{self.system} is played with 2 seats, not {self.seats}")
        if self.system is System.SWISS:
            most = size - 1 + size % 2
            _require(
                "rounds",
                0 <= self.rounds <= most,
                f"{size} bots can play 1 to {most} rounds, not {self.rounds}",
            )
        else:
            _require("rounds", not self.rounds, "rounds is only for the swiss system")
        _require(
            "same_deals",
            not self.same_deals or self.system is System.GAUNTLET,
            "same deals are only for the gauntlet system",
        )
        if self.sprt:
            _require(
                "sprt",
                size == 2 and self.system in (System.ROUND_ROBIN, System.GAUNTLET),
                "the sequential test is for exactly two bots, in a round robin or a gauntlet",
            )
        _require(
            "bots",
            self.pairing_count <= MAX_PAIRINGS,
            f"that makes {self.pairing_count:,} pairings, and the limit is {MAX_PAIRINGS:,}",
        )
        _require(
            "matches",
            self.pairing_count * self.matches <= MAX_MATCHES,
            f"that makes {self.pairing_count * self.matches:,} matches, and the limit is {MAX_MATCHES:,}",
        )

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    def repeats_deals(self, entrants: Iterable[int]) -> bool:
        """Whether a pairing of these plays each deal from every seat."""
        if self.duplicate is False:
            return False
        trusted = (Kind.HOUSE, Kind.PYTHON) if self.duplicate else (Kind.HOUSE,)
        return self.same_deals or all(self.entrants[entrant].kind in trusted for entrant in entrants)

    @property
    def fewest_entrants(self) -> int:
        # An odd field plays as many rounds as the even one above it.
        return min(MAX_ENTRANTS, max(2, self.seats, self.rounds | 1))

    @property
    def _size(self) -> int:
        return max(len(self.entrants), self.fewest_entrants if self.enrolling else 0)

    @property
    def round_count(self) -> int:
        if self.system in (System.SWISS, System.ELIMINATION):
            return self.rounds or (self._size - 1).bit_length()
        return 1

    @property
    def pairing_count(self) -> int:
        size = self._size
        return {
            System.ROUND_ROBIN: math.comb(size, self.seats),
            System.GAUNTLET: math.comb(size - 1, self.seats - 1),
            System.SWISS: size // 2 * self.round_count,
            System.ELIMINATION: size - 1,
        }[self.system]
