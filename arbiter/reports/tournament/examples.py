"""Picks the matches that are worth a replay: a few of each bot's wins, losses and faults."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice, zip_longest
from typing import Final, NamedTuple

from arbiter.tournament.fixtures import Fixture
from arbiter.tournament.pairing import Pairing
from arbiter.tournament.results import DRAW, Cause
from arbiter.tournament.schedule import Schedule

EXAMPLES_OF_A_KIND: Final = 3


class Example(NamedTuple):
    kind: str
    fixture: Fixture
    opponents: list[str]


def examples_of(schedule: Schedule) -> list[list[Example]]:
    """By entrant. They are against different opponents where that can be, and their records are released."""
    played: list[list[Pairing]] = [[] for _ in schedule.plan.entrants]
    for pairing in schedule.pairings:
        for entrant in pairing.entrants:
            played[entrant].append(pairing)
    names = schedule.plan.names
    return [
        [
            Example(kind, fixture, [names[other] for other in fixture.entrants if other != entrant])
            for kind, find in _KINDS.items()
            for fixture in _spread(find(pairing, entrant) for pairing in pairings)
        ]
        for entrant, pairings in enumerate(played)
    ]


def _spread(by_pairing: Iterable[Iterator[Fixture]]) -> Iterator[Fixture]:
    """The first of each pairing comes before the second of any."""
    return islice(filter(None, chain.from_iterable(zip_longest(*by_pairing))), EXAMPLES_OF_A_KIND)


def _decided(pairing: Pairing, entrant: int, won: bool) -> Iterator[Fixture]:
    orders, wins = pairing.fixtures.orders, pairing.wins[entrant]
    if not (wins if won else sum(pairing.wins.values()) - wins):
        return
    for index, seat in enumerate(pairing.winners):
        wanted = seat < DRAW and (orders[index % len(orders)][seat] == entrant) == won
        if wanted and (won or not pairing.forfeited[index]) and pairing.deal_is_over(index):
            yield pairing.fixtures.at(index)


def _faults(pairing: Pairing, entrant: int) -> Iterator[Fixture]:
    for fault in pairing.faults:
        # A withdrawn bot was never started, so there is nothing to see.
        if (
            fault.entrant == entrant
            and fault.cause is not Cause.WITHDRAWN
            and pairing.deal_is_over(fault.match)
        ):
            yield pairing.fixtures.at(fault.match)


_KINDS: Final[dict[str, Callable[[Pairing, int], Iterator[Fixture]]]] = {
    "win": partial(_decided, won=True),
    "loss": partial(_decided, won=False),
    "fault": _faults,
}
