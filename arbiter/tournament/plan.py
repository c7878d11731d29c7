"""What a tournament is to be: its entrants, its system and its length, checked against the limits."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Final

from arbiter.core.refusal import invalid_request
from arbiter.match.header import MAX_CLOCK_MS, MIN_DECISION_MS, check_name

MAX_ENTRANTS: Final = 128
MAX_SEATS: Final = 4
MAX_PAIRINGS: Final = 10_000
MAX_MATCHES: Final = 10_000_000
MAX_ELO: Final = 1000
DEFAULT_DECISION_MS: Final = 10_000
# The rules for pairings and points. Results are stored by pairing number, so a tournament keeps the edition
# that it began under. Edition 1 is release 1.0's, and docs/tournaments.md lists what differs.
EDITION: Final = 2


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


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise invalid_request(message)


@dataclass(frozen=True)
class Entrant:
    name: str
    kind: Kind
    # The house bot's name, the Python reference, the command line or the player's id.
    source: str
    # A folder that is all this bot's own, where it is started and its source is looked for. It may be empty.
    folder: str = ""

    def __post_init__(self) -> None:
        _require(bool(self.name.strip()), "a bot's name is empty")
        check_name(self.name, "a bot's name")

    @property
    def forgets(self) -> bool:
        """True if it is made anew for each match, and so may be dealt cards that it has seen."""
        return self.kind in (Kind.HOUSE, Kind.PYTHON)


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
            -MAX_ELO <= self.elo0 < self.elo1 <= MAX_ELO,
            f"the sequential test needs two Elo bounds from -{MAX_ELO} to {MAX_ELO}, the lower one first",
        )
        _require(
            all(1e-6 <= rate < 0.5 for rate in (self.alpha, self.beta)),
            "the sequential test's error rates run from 0.000001 to below 0.5",
        )


@dataclass(frozen=True)
class Plan:
    """The same for every game. The game, its settings and the secret are kept beside it."""

    # In seeding order, for Swiss and elimination.
    entrants: tuple[Entrant, ...]
    # For each pairing. In elimination it is the N of best-of-N; with a sequential test, the most to play.
    matches: int
    system: System = System.ROUND_ROBIN
    seats: int = 2
    # Swiss only. 0: enough to leave one entrant unbeaten.
    rounds: int = 0
    # Whether a pairing of entrants that forget plays each deal once from every seat.
    duplicate: bool = True
    decision_ms: int = DEFAULT_DECISION_MS
    sprt: Sprt | None = None
    # Gauntlet only. Every pairing gets the same deals from the same seats, so its bots must be trusted.
    same_deals: bool = False
    edition: int = EDITION
    # Two seats only. Each result comes with its luck, and the verdict is also given with that taken out.
    luck: bool = False

    def __post_init__(self) -> None:
        field = len(self.entrants)
        _require(2 <= self.seats <= MAX_SEATS, f"seats runs from 2 to {MAX_SEATS}, not {self.seats}")
        _require(
            self.seats <= field <= MAX_ENTRANTS,
            f"matches of {self.seats} seats need from {self.seats} to {MAX_ENTRANTS} bots, not {field}",
        )
        _require(len({entrant.name for entrant in self.entrants}) == field, "two bots have the same name")
        _require(self.matches >= 1, f"matches must be at least 1, not {self.matches}")
        _require(
            MIN_DECISION_MS <= self.decision_ms <= MAX_CLOCK_MS,
            f"the decision time runs from {MIN_DECISION_MS / 1000} to {MAX_CLOCK_MS // 1000} seconds",
        )
        if self.system in (System.SWISS, System.ELIMINATION):
            _require(self.seats == 2, f"{self.system} is played with 2 seats, not {self.seats}")
        if self.system is System.SWISS:
            most = field - 1 + field % 2
            _require(0 <= self.rounds <= most, f"{field} bots can play 1 to {most} rounds, not {self.rounds}")
        else:
            _require(not self.rounds, "rounds is only for the swiss system")
        _require(
            not self.same_deals or self.system is System.GAUNTLET,
            "same deals are only for the gauntlet system",
        )
        if self.sprt:
            _require(
                field == 2 and self.system in (System.ROUND_ROBIN, System.GAUNTLET),
                "the sequential test is for exactly two bots, in a round robin or a gauntlet",
            )
        _require(
            self.pairing_count <= MAX_PAIRINGS,
            f"that makes {self.pairing_count:,} pairings, and the limit is {MAX_PAIRINGS:,}",
        )
        _require(
            self.pairing_count * self.matches <= MAX_MATCHES,
            f"that makes {self.pairing_count * self.matches:,} matches, and the limit is {MAX_MATCHES:,}",
        )

    @property
    def round_count(self) -> int:
        if self.system in (System.SWISS, System.ELIMINATION):
            return self.rounds or (len(self.entrants) - 1).bit_length()
        return 1

    @property
    def pairing_count(self) -> int:
        field = len(self.entrants)
        return {
            System.ROUND_ROBIN: math.comb(field, self.seats),
            System.GAUNTLET: math.comb(field - 1, self.seats - 1),
            System.SWISS: field // 2 * self.round_count,
            System.ELIMINATION: field - 1,
        }[self.system]

    def dump(self) -> dict[str, Any]:
        """As JSON data. This form is stored, so a key's meaning never changes."""
        return {**asdict(self), "entrants": [asdict(entrant) for entrant in self.entrants]}

    @classmethod
    def load(cls, plain: Mapping[str, Any]) -> "Plan":
        return cls(
            entrants=tuple(
                Entrant(e["name"], Kind(e["kind"]), e["source"], e.get("folder", ""))
                for e in plain["entrants"]
            ),
            matches=plain["matches"],
            system=System(plain["system"]),
            seats=plain["seats"],
            rounds=plain["rounds"],
            duplicate=plain["duplicate"],
            decision_ms=plain["decision_ms"],
            sprt=Sprt(**plain["sprt"]) if plain["sprt"] else None,
            same_deals=plain.get("same_deals", False),
            edition=plain.get("edition", 1),
            luck=plain.get("luck", False),
        )
