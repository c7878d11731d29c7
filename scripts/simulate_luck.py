"""Measures, on real matches, the figures for `--luck` in docs/statistics.md. Run it on the compiled build.

    python scripts/simulate_luck.py [--deals N] [BOT:BOT ...]

Each deal is played from both seats. Tournaments are drawn at random from those deals, and rated by the real
code. The truth that their intervals should hold comes from many other deals, with no luck taken out.
"""

import argparse
import math
import os
import random
import time
from collections.abc import Callable
from statistics import fmean, stdev, variance
from typing import Final

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from arbiter.analysis.luck import luck_of
from arbiter.bots import house_bot
from arbiter.bots.loop import SeatedBot, play_on
from arbiter.core.randomness import seed_from_text
from arbiter.games.color_clash import COLOR_CLASH, ColorClashView, Move, Settings
from arbiter.match.header import Header, Seat, Setup
from arbiter.match.referee import Referee
from arbiter.tournament.plan import Entrant, Kind, Plan
from arbiter.tournament.ratings import ELO_PER_UNIT
from arbiter.tournament.results import ResultBatch
from arbiter.tournament.schedule import Schedule
from arbiter.tournament.standings import report_of

TRUTH_DEALS: Final = 20_000
TOURNAMENTS: Final = 2000
TOURNAMENT_DEALS: Final = 50
SETUP: Final = Setup(COLOR_CLASH, Settings())


def readme(view: ColorClashView) -> Move:
    colors = [card.color for card in view.hand]
    plays = {
        move: (not move.card.is_wild, colors.count(move.color)) for move in view.legal_moves if move.card
    }
    return max(plays, key=plays.__getitem__, default=view.legal_moves[-1])


def spendthrift(view: ColorClashView) -> Move:
    """Plays its last card in deck order, so its wild cards go first."""
    return view.legal_moves[-2:][0]


BOTS: Final[dict[str, Callable[..., Move]]] = {
    **{name: house_bot("color-clash", name).act for name in ("strategist", "random")},
    **{bot.__name__: bot for bot in (readme, spendthrift)},
}


def play_deal(names: list[str], deal: str) -> list[Referee]:
    seed = seed_from_text(deal)
    matches = [Referee(Header("", SETUP, (Seat(), Seat()), seed, seed)) for _ in range(2)]
    for match, order in zip(matches, (names, names[::-1]), strict=True):
        play_on(match, [SeatedBot(BOTS[name], reads_history=False) for name in order])
    return matches


def winners_of(matches: list[Referee]) -> list[int]:
    return [match.result.winner or 0 for match in matches if match.result]


def score_of(winners: list[int]) -> float:
    """The first bot's, over one deal."""
    return (1 - winners[0] + winners[1]) / 2


def coverage(deals: list[tuple[list[int], list[float]]], true_elo: float) -> float:
    rng, held = random.Random(1), 0
    plan = Plan(tuple(Entrant(name, Kind.HOUSE, "") for name in "ab"), 2 * TOURNAMENT_DEALS, luck=True)
    for _ in range(TOURNAMENTS):
        results, schedule = ResultBatch(0, 0), Schedule(plan)
        for winners, luck in rng.choices(deals, k=TOURNAMENT_DEALS):
            results.winners += winners
            results.luck += luck
        schedule.add(results)
        lead = report_of(schedule).lead_without_luck
        held += lead is not None and lead.low <= true_elo <= lead.high
    return held / TOURNAMENTS


def measure(names: list[str], count: int) -> str:
    truth = fmean(score_of(winners_of(play_deal(names, f"truth/{n}"))) for n in range(TRUTH_DEALS))
    played = [play_deal(names, f"luck/{n}") for n in range(count)]
    began = time.process_time()
    deals = [(winners_of(matches), [luck_of(match) for match in matches]) for matches in played]
    cost_ms = 1000 * (time.process_time() - began) / (2 * count)
    scores = [score_of(winners) for winners, _ in deals]
    lucks = [(first - second) / 2 for _, (first, second) in deals]
    adjusted = [score - luck for score, luck in zip(scores, lucks, strict=True)]
    return (
        f"true score {truth:.1%}, adjusted {fmean(adjusted):.1%} ± {margin(adjusted):.1%}, "
        f"mean luck {fmean(lucks):+.1%} ± {margin(lucks):.1%}, "
        f"covered {coverage(deals, ELO_PER_UNIT * math.log(truth / (1 - truth))):.1%}, "
        f"{variance(scores) / variance(adjusted):.1f} times fewer matches, {cost_ms:.0f} ms a match"
    )


def margin(values: list[float]) -> float:
    return 1.96 * stdev(values) / math.sqrt(len(values))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=1000)
    pairs = ["strategist:readme", "strategist:random", "readme:spendthrift"]
    parser.add_argument("pairs", nargs="*", default=pairs, help=f"two of {', '.join(BOTS)}")
    arguments = parser.parse_args()
    for pair in arguments.pairs:
        print(f"{pair}: {measure(pair.split(':'), arguments.deals)}", flush=True)


if __name__ == "__main__":
    main()
