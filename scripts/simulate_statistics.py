"""Measures, on simulated bots of known strength, the figures in docs/statistics.md.

    python scripts/simulate_statistics.py [--runs N]

The results go through the real schedule, ratings and sequential test.
"""

import argparse
import math
import os
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from arbiter.tournament.plan import Entrant, Kind, Plan, Sprt, System
from arbiter.tournament.results import DRAW, ResultBatch
from arbiter.tournament.schedule import Schedule
from arbiter.tournament.sequential import Finding
from arbiter.tournament.standings import rate, report_of

_BATCH = 200


def entrants(count: int) -> tuple[Entrant, ...]:
    return tuple(Entrant(f"bot{number}", Kind.HOUSE, "") for number in range(count))


def simulate(
    plan: Plan, elos: Sequence[float], luck: float, rng: random.Random, draws: float = 0
) -> Schedule:
    """The highest strength plus Gumbel noise wins, which gives exactly the chances that the ratings model.

    With chance `luck` a deal fixes each seat's noise for all its matches. With a negative `luck` it fixes
    each bot's, so that the matches of a deal repeat each other: the case that fools a naive interval.
    """
    schedule = Schedule(plan)
    # By deal: the noise that it fixes, if any. Under same deals the pairings share them.
    deals: dict[tuple[int, int], dict[int, float] | None] = {}

    def roll() -> dict[int, float]:
        return defaultdict(lambda: -math.log(rng.expovariate(1)))

    while not schedule.finished:
        pairing = next(iter(schedule.open.values()))
        results = ResultBatch(pairing.number, pairing.played)
        for index in range(pairing.played, min(pairing.horizon, pairing.played + _BATCH * plan.seats)):
            fixture = pairing.fixtures.at(index)
            deal = (0 if fixture.shared else fixture.pairing, fixture.deal)
            if deal not in deals:
                deals[deal] = roll() if rng.random() < abs(luck) else None
            noise = roll() if (fixed := deals[deal]) is None else fixed
            form = [
                elos[entrant] * math.log(10) / 400
                + noise[seat if luck > 0 else pairing.entrants.index(entrant)]
                for seat, entrant in enumerate(fixture.entrants)
            ]
            results.winners.append(DRAW if rng.random() < draws else form.index(max(form)))
            results.actions.append(0)
        schedule.add(results)
    return schedule


def coverage(plan: Plan, elos: Sequence[float], luck: float, runs: int, draws: float = 0) -> float:
    """How often a rating's interval holds the truth. `elos` average 0."""
    rng = random.Random(1)
    return fmean(
        row.rating.low <= elos[row.entrant] <= row.rating.high
        for _ in range(runs)
        for row in report_of(simulate(plan, elos, luck, rng, draws)).standings
    )


def lead_coverage(plan: Plan, elos: Sequence[float], luck: float, runs: int) -> tuple[float, float]:
    """How often the interval of the second entrant's lead over the third holds the truth, and its margin."""
    rng = random.Random(1)
    leads = [rate(simulate(plan, elos, luck, rng)).lead(1, 2) for _ in range(runs)]
    return fmean(lead.low <= elos[1] - elos[2] <= lead.high for lead in leads), fmean(x.margin for x in leads)


def findings(sprt: Sprt, lead: float, luck: float, runs: int) -> tuple[Counter[Finding], float]:
    """How the sequential test ends, and after how many matches on average."""
    rng, plan = random.Random(1), Plan(entrants(2), 100_000, sprt=sprt)
    pairings = [simulate(plan, [lead, 0], luck, rng).pairings[0] for _ in range(runs)]
    found = Counter(pairing.test.finding for pairing in pairings if pairing.test)
    return found, fmean(pairing.played for pairing in pairings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    two, ladder = entrants(2), [-140, -100, -60, -20, 20, 60, 100, 140]
    wide = [-450, -320, -190, -60, 60, 190, 320, 450]
    same = Plan(entrants(5), 200, System.GAUNTLET, same_deals=True)
    near = [0, 30, -30, 60, -60]
    for title, plan, elos, luck, draws in (
        ("2 bots 100 Elo apart, 20 matches", Plan(two, 20), [50, -50], 0, 0),
        ("2 bots 100 Elo apart, 200 matches", Plan(two, 200), [50, -50], 0, 0),
        ("the same, and half the deals favor a seat", Plan(two, 200), [50, -50], 0.5, 0),
        ("the same, and each deal's matches repeat", Plan(two, 200), [50, -50], -1, 0),
        ("2 bots 600 Elo apart, 200 matches", Plan(two, 200), [300, -300], 0, 0),
        ("2 equal bots, 200 matches, 60% drawn", Plan(two, 200), [0, 0], 0, 0.6),
        ("4 bots at one table, 200 matches", Plan(entrants(4), 200, seats=4), ladder[2:6], 0.5, 0),
        ("8 bots over 900 Elo, 8 matches a pairing", Plan(entrants(8), 8), wide, 0, 0),
        ("same deals, and half the deals favor a seat", same, near, 0.5, 0),
        ("same deals, and each deal's matches repeat", same, near, -1, 0),
        ("Swiss, 8 bots, 20 matches a pairing", Plan(entrants(8), 20, System.SWISS), ladder, 0.5, 0),
        ("elimination, 8 bots, best of 7", Plan(entrants(8), 7, System.ELIMINATION), ladder, 0, 0),
    ):
        print(f"{title}: covered {coverage(plan, elos, luck, runs, draws):.1%}", flush=True)
    for plan in replace(same, same_deals=False), same:
        covered, margin = lead_coverage(plan, near, -0.9, runs)
        print(
            f"a lead in a gauntlet, same deals {plan.same_deals}: covered {covered:.1%}, margin {margin:.0f}"
        )
    for lead in (0, 50):
        found, matches = findings(Sprt(0, 50), lead, 0.5, runs)
        passed = found[Finding.UPPER] / runs
        print(f"bounds 0 and 50, true lead {lead}: passed {passed:.1%}, in {matches:.0f} matches on average")


if __name__ == "__main__":
    main()
