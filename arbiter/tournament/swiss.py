"""The Swiss system: points, tie-breaks, and each round's pairs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

from arbiter.tournament.pairing import Pairing
from arbiter.tournament.plan import Plan

# In an odd field, a bye is a pair with the number after the last entrant's.
_Pair: TypeAlias = tuple[int, int]


class SwissScore(NamedTuple):
    """Compared in this order."""

    # 1 for a pairing won or a bye, a half for a level pairing, and 0 for an unplayable one.
    points: float
    # The sum of the opponents' points. A bye counts as an opponent with the entrant's own, as FIDE has it.
    buchholz: float
    # The same, each weighted by the points taken from that opponent.
    sonneborn_berger: float


def swiss_scores(plan: Plan, pairings: Iterable[Pairing], byes: Iterable[int]) -> list[SwissScore]:
    field = len(plan.entrants)
    points = [0.0] * field
    met: list[list[tuple[int, float]]] = [[] for _ in range(field)]
    for entrant in byes:
        points[entrant] += 1
        met[entrant].append((entrant, 1))
    for pairing in pairings:
        if pairing.finished:
            level = 0.0 if pairing.unplayable else 0.5
            for entrant, opponent in (pairing.entrants, pairing.entrants[::-1]):
                taken = level if pairing.leader is None else float(pairing.leader == entrant)
                points[entrant] += taken
                met[entrant].append((opponent, taken))
    return [
        SwissScore(
            points[entrant],
            sum(points[opponent] for opponent, _ in met[entrant]),
            sum(points[opponent] * taken for opponent, taken in met[entrant]),
        )
        for entrant in range(field)
    ]


def pair_round(plan: Plan, pairings: Sequence[Pairing], byes: Sequence[int]) -> list[tuple[int, ...]]:
    """The next round. An entrant on its own has the bye, which goes only to one that has had the fewest.

    While each entrant has half the field still to meet, a round with no rematch exists (Dirac's theorem).
    A longer event could paint itself into a corner, so it picks each round from one round-robin schedule,
    for as long as that has a round with no rematch.
    """
    field = len(plan.entrants)
    halves = [round(2 * score.points) for score in swiss_scores(plan, pairings, byes)]
    ranking = sorted(range(field), key=lambda entrant: -halves[entrant])
    costs = _costs(halves, ranking, pairings, byes)
    costs_either_way = costs | {(low, high): cost for (high, low), cost in costs.items()}
    met = {frozenset(pairing.entrants) for pairing in pairings}
    unplayed = [
        pairs
        for pairs in (_round_robin(field) if plan.round_count > (field + 1) // 2 else ())
        if all(pair in costs_either_way and frozenset(pair) not in met for pair in pairs)
    ]
    if unplayed:
        pairs = min(unplayed, key=lambda pairs: sum(costs_either_way[pair] for pair in pairs))
    else:
        pairs = _cheapest_matching(costs)
    groups = sorted((set(pair) - {field} for pair in pairs), key=lambda group: min(map(ranking.index, group)))
    opened = Counter(pairing.entrants[0] for pairing in pairings)
    return [tuple(sorted(group, key=lambda entrant: (opened[entrant], entrant))) for group in groups]


def _costs(
    halves: list[int], ranking: list[int], pairings: Sequence[Pairing], byes: Sequence[int]
) -> dict[_Pair, int]:
    """How bad each possible pair is, given each entrant's half points.

    Each aim outweighs all that follow it: few rematches, close points, and the top half of the
    ranking against the bottom half, with the bye at the very bottom.
    """
    field = len(ranking)
    meetings = Counter(frozenset(pairing.entrants) for pairing in pairings)
    point_cost = field**3
    rematch_cost = point_cost * field * (max(halves) + 1) ** 2
    costs = {
        (high, low): meetings[frozenset((high, low))] * rematch_cost
        + (halves[high] - halves[low]) ** 2 * point_cost
        + (below - above - field // 2) ** 2
        for (above, high), (below, low) in combinations(enumerate(ranking), 2)
    }
    if field % 2:
        fewest = min(map(byes.count, ranking))
        for above, entrant in enumerate(ranking):
            if byes.count(entrant) == fewest:
                gap = halves[entrant] - min(halves)
                costs[entrant, field] = gap**2 * point_cost + (field - 1 - above) ** 2
    return costs


def _cheapest_matching(costs: dict[_Pair, int]) -> list[_Pair]:
    import networkx

    # Whole weights keep the matching exact.
    graph: networkx.Graph[int] = networkx.Graph()
    ceiling = max(costs.values()) + 1
    graph.add_weighted_edges_from((*pair, ceiling - cost) for pair, cost in costs.items())
    return list(networkx.max_weight_matching(graph, maxcardinality=True))


def _round_robin(field: int) -> Iterator[list[_Pair]]:
    """Every round, by the circle method. The first sets the top half of the seeds against the bottom half."""
    half = field // 2
    fixed, *circle = [*range(half), *range(2 * half, field + field % 2), *reversed(range(half, 2 * half))]
    for turn in range(len(circle)):
        line = [fixed, *circle[turn:], *circle[:turn]]
        yield [(line[place], line[-1 - place]) for place in range(len(line) // 2)]
