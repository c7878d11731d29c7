"""Picks the matches that are worth a replay: a few of each bot's wins, losses and faults."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import Final, Literal, NamedTuple

from arbiter.tournament.fixtures import Fixture
from arbiter.tournament.pairing import Pairing
from arbiter.tournament.results import DRAW, Cause
from arbiter.tournament.schedule import Schedule

EXAMPLES_OF_A_KIND: Final = 3


class Example(NamedTuple):
    kind: Literal["win", "loss", "fault"]
    fixture: Fixture


def examples_of(schedule: Schedule) -> list[list[Example]]:
    """By entrant. They are against different opponents where that can be, and their records are released."""
    played: list[list[Pairing]] = [[] for _ in schedule.plan.entrants]
    for pairing in schedule.pairings:
        for entrant in pairing.entrants:
            played[entrant].append(pairing)
    return [
        [
            *_spread(_decided(pairing, entrant, won=True) for pairing in pairings),
            *_spread(_decided(pairing, entrant, won=False) for pairing in pairings),
            *_spread(_faults(pairing, entrant) for pairing in pairings),
        ]
        for entrant, pairings in enumerate(played)
    ]


def _spread(by_pairing: Iterable[Iterator[Example]]) -> Iterator[Example]:
    """The first of each pairing comes before the second of any."""
    return islice(filter(None, chain.from_iterable(zip_longest(*by_pairing))), EXAMPLES_OF_A_KIND)


def _decided(pairing: Pairing, entrant: int, won: bool) -> Iterator[Example]:
    orders, wins = pairing.fixtures.orders, pairing.wins[entrant]
    if not (wins if won else sum(pairing.wins.values()) - wins):
        return
    for index, seat in enumerate(pairing.winners):
        wanted = seat < DRAW and (orders[index % len(orders)][seat] == entrant) == won
        if wanted and (won or not pairing.forfeited[index]) and pairing.deal_is_over(index):
            yield Example("win" if won else "loss", pairing.fixtures.at(index))


def _faults(pairing: Pairing, entrant: int) -> Iterator[Example]:
    for fault in pairing.faults:
        # A withdrawn bot was never started, so there is nothing to see.
        if (
            fault.entrant == entrant
            and fault.cause is not Cause.WITHDRAWN
            and pairing.deal_is_over(fault.match)
        ):
            yield Example("fault", pairing.fixtures.at(fault.match))
