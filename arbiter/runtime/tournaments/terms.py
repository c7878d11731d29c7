"""What a server tournament is to be, before its entrants are known, and why a call about one is refused."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Final

from arbiter.core.refusal import Code, General, Reason, Refusal
from arbiter.match.header import check_name
from arbiter.tournament.plan import DEFAULT_DECISION_MS, EDITION, Entrant, Kind, Plan, Sprt, System

MAX_ENTRANTS: Final = 64
# A round robin of the largest field.
MAX_PAIRINGS: Final = 2016
MAX_MATCHES: Final = 100_000
MAX_PENDING: Final = 32
MAX_UNFINISHED: Final = 100


class TournamentReason(Reason):
    """Reasons about server tournaments."""

    TOURNAMENT_NOT_FOUND = Code.NOT_FOUND, "No tournament has this id, or retention has deleted it."
    TOURNAMENT_SET_ASIDE = Code.DATA_LOSS, "The stored tournament cannot be read. The server's log says why."
    TOURNAMENT_NOT_OPEN = Code.FAILED_PRECONDITION, "The tournament no longer takes entries."
    TOURNAMENT_OVER = Code.FAILED_PRECONDITION, "The tournament has finished or was cancelled."
    TOURNAMENT_FULL = (
        Code.FAILED_PRECONDITION,
        "One more entrant would break the tournament's terms or limits.",
    )
    TOO_FEW_ENTRANTS = Code.FAILED_PRECONDITION, "The tournament needs more entrants before it starts."
    NOT_ADMITTED = Code.PERMISSION_DENIED, "The tournament's `admission` does not let this player enter."
    ALREADY_ENTERED = Code.ALREADY_EXISTS, "The player is already an entrant."
    NAME_TAKEN = Code.ALREADY_EXISTS, "Another entrant has this name."


class Admission(StrEnum):
    CLOSED = "closed"
    PLAYERS = "players"
    GUESTS = "guests"


@dataclass(frozen=True)
class Terms:
    matches: int
    name: str = ""
    system: System = System.ROUND_ROBIN
    seats: int = 2
    rounds: int = 0
    sprt: Sprt | None = None
    decision_ms: int = DEFAULT_DECISION_MS
    matches_at_once: int = 1
    admission: Admission = Admission.PLAYERS
    # In hex. Empty: the deals derive from the tournament's secret.
    chosen_seed: str = field(default="", repr=False)
    edition: int = EDITION

    def __post_init__(self) -> None:
        check_name(self.name)
        if not 1 <= self.matches_at_once <= MAX_PENDING:
            raise Refusal(General.INVALID_REQUEST, f"matches_at_once runs from 1 to {MAX_PENDING}")

    @property
    def fewest_entrants(self) -> int:
        # An odd field plays as many rounds as the even one above it.
        return min(MAX_ENTRANTS, max(2, self.seats, self.rounds | 1))

    def plan(self, entrants: Sequence[Entrant]) -> Plan:
        """Deals are never duplicated: anyone may read a record, and so learn a deal that has been played."""
        return Plan(
            tuple(entrants),
            self.matches,
            self.system,
            self.seats,
            self.rounds,
            False,
            self.decision_ms,
            self.sprt,
            edition=self.edition,
        )

    def check_field(self, count: int) -> None:
        """Raises a Refusal unless the tournament could start with `count` entrants, or with more."""
        if count > MAX_ENTRANTS:
            raise Refusal(General.INVALID_REQUEST, f"a server tournament has at most {MAX_ENTRANTS} entrants")
        plan = self.plan([Entrant(str(n), Kind.REMOTE, "") for n in range(max(count, self.fewest_entrants))])
        pairings = plan.pairing_count
        for size, limit, what in (
            (pairings, MAX_PAIRINGS, "pairings"),
            (pairings * self.matches, MAX_MATCHES, "matches"),
        ):
            if size > limit:
                raise Refusal(
                    General.INVALID_REQUEST, f"that makes {size:,} {what}, and a server's limit is {limit:,}"
                )

    def dump(self) -> str:
        """The edition is the stored version, so that an older replica sets aside what it would mispair."""
        plain = asdict(self)
        plain["version"] = plain.pop("edition")
        return json.dumps(plain, sort_keys=True)

    @classmethod
    def load(cls, text: str) -> "Terms":
        plain = json.loads(text)
        plain["edition"] = plain.pop("version")
        if not 1 <= plain["edition"] <= EDITION:
            raise ValueError("the terms are of another version")
        plain["system"], plain["admission"] = System(plain["system"]), Admission(plain["admission"])
        plain["sprt"] = Sprt(**plain["sprt"]) if plain["sprt"] else None
        return cls(**plain)


def with_entrant(entrants: Sequence[Entrant], new: Entrant) -> list[Entrant]:
    for entrant in entrants:
        if new.kind is Kind.REMOTE and (entrant.kind, entrant.source) == (new.kind, new.source):
            raise Refusal(TournamentReason.ALREADY_ENTERED, f"this player has entered as {entrant.name!r}")
    if any(entrant.name == new.name for entrant in entrants):
        raise Refusal(TournamentReason.NAME_TAKEN, "another entrant has this name; choose another")
    return [*entrants, new]


def dump_entrants(entrants: Sequence[Entrant]) -> str:
    return json.dumps([[entrant.name, entrant.kind, entrant.source] for entrant in entrants])


def load_entrants(text: str) -> list[Entrant]:
    return [Entrant(name, Kind(kind), source) for name, kind, source in json.loads(text)]
