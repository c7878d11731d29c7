"""The Swiss system: points, tie-breaks, and each round's pairs by maximum-weight matching."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from arbiter.tournament.pairing import Pairing


class SwissScore(NamedTuple):
    """Compared in this order."""

    # 1 for a pairing won or a bye, and a half for a level pairing.
    points: float
    # The sum of the opponents' points.
    buchholz: float
    # The same, each weighted by the points taken from that opponent.
    sonneborn_berger: float


def swiss_scores(field: int, pairings: Iterable[Pairing], byes: Iterable[int]) -> list[SwissScore]:
    points = [0.0] * field
    met: list[list[tuple[int, float]]] = [[] for _ in range(field)]
    for entrant in byes:
        points[entrant] += 1
    for pairing in pairings:
        if pairing.finished:
            for entrant, opponent in (pairing.entrants, pairing.entrants[::-1]):
                taken = 0.5 if pairing.leader is None else float(pairing.leader == entrant)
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


def pair_round(field: int, pairings: Sequence[Pairing], byes: Sequence[int]) -> list[tuple[int, ...]]:
    """The next round. An entrant on its own has the bye, which goes only to one that has had the fewest.

    Each aim outweighs all that follow it: few rematches, close points, and the top half of the
    ranking against the bottom half, with the bye at the very bottom.
    """
    import networkx

    halves = [round(2 * score.points) for score in swiss_scores(field, pairings, byes)]
    ranking = sorted(range(field), key=lambda entrant: -halves[entrant])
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

    # Whole weights keep the matching exact.
    graph: networkx.Graph[int] = networkx.Graph()
    ceiling = max(costs.values()) + 1
    graph.add_weighted_edges_from((*pair, ceiling - cost) for pair, cost in costs.items())
    pairs = [set(pair) - {field} for pair in networkx.max_weight_matching(graph, maxcardinality=True)]
    pairs.sort(key=lambda pair: min(map(ranking.index, pair)))
    opened = Counter(pairing.entrants[0] for pairing in pairings)
    return [tuple(sorted(pair, key=lambda entrant: (opened[entrant], entrant))) for pair in pairs]
