"""A tournament on a server: its plan, and what only a server needs to know."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Final

import msgspec

from arbiter.core.refusal import invalid_request
from arbiter.match.header import check_name
from arbiter.tournament.plan import Entrant, Kind, Plan

MAX_ENTRANTS: Final = 64
# A round robin of the largest field.
MAX_PAIRINGS: Final = 2016
MAX_MATCHES: Final = 100_000
MAX_PENDING: Final = 32


class Admission(StrEnum):
    CLOSED = "closed"
    PLAYERS = "players"
    GUESTS = "guests"


@dataclass(frozen=True)
class Hosted:
    plan: Plan
    name: str = ""
    matches_at_once: int = 1
    admission: Admission = Admission.PLAYERS
    # In hex. Empty: the deals derive from the tournament's secret.
    chosen_seed: str = field(default="", repr=False)
    # The mode's name, and those of its terms that a plan lacks.
    mode: str = ""
    reserve_ms: int = 0
    owned_cards_only: bool = False

    def __post_init__(self) -> None:
        check_name(self.name)
        if not 1 <= self.matches_at_once <= MAX_PENDING:
            raise invalid_request(f"matches_at_once runs from 1 to {MAX_PENDING}")
        if len(self.plan.entrants) > MAX_ENTRANTS:
            raise invalid_request(f"a server tournament has at most {MAX_ENTRANTS} entrants")
        pairings = self.plan.pairing_count
        for size, limit, what in (
            (pairings, MAX_PAIRINGS, "pairings"),
            (pairings * self.plan.matches, MAX_MATCHES, "matches"),
        ):
            if size > limit:
                raise invalid_request(f"that makes {size:,} {what}, and a server's limit is {limit:,}")

    def with_entrants(self, entrants: Iterable[Entrant]) -> "Hosted":
        return replace(self, plan=replace(self.plan, entrants=tuple(entrants)))

    def dump_terms(self) -> str:
        """All but the entrants, which are stored beside it since only they change."""
        return msgspec.json.encode(self.with_entrants(())).decode()

    @classmethod
    def load(cls, terms: str, entrants: str) -> "Hosted":
        return msgspec.json.decode(terms, type=cls).with_entrants(load_entrants(entrants))


def dump_entrants(entrants: Iterable[Entrant]) -> str:
    return json.dumps([[entrant.name, entrant.kind, entrant.source] for entrant in entrants])


def load_entrants(text: str) -> list[Entrant]:
    return [Entrant(name, Kind(kind), source) for name, kind, source in json.loads(text)]
