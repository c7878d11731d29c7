import re

import pytest

from arbiter.tournament.plan import Sprt, System
from arbiter.tournament.report.standings import summarize
from arbiter.tournament.report.verdict import renamed_verdict, verdict_of
from arbiter.tournament.results import DRAW, Cause
from tests.tournament.plans import best_seed_wins, by_chance, plan_of, play_out


def worst_seed_wins(fixture):
    return 1 - best_seed_wins(fixture)


def bot0_wins_narrowly(fixture):
    return (
        worst_seed_wins(fixture) if 0 in fixture.entrants and fixture.match < 10 else best_seed_wins(fixture)
    )


@pytest.mark.parametrize("winner", [best_seed_wins, worst_seed_wins, bot0_wins_narrowly, by_chance, None])
def test_a_name_that_is_also_a_word_or_a_figure_of_the_verdict_changes_only_where_it_is_a_name(winner):
    for plan in (
        plan_of(2, 40, sprt=Sprt(0, 200)),
        plan_of(2, 3, system=System.ELIMINATION),
        plan_of(4, 21, system=System.SWISS, rounds=3),
    ):
        schedule, _ = play_out(plan, winner or (lambda _: DRAW))
        schedule.pairings[0].fault_counts[0, Cause.WITHDRAWN] += 1
        verdict = verdict_of(summarize(schedule))
        for bot in set(re.findall(r"bot\d", verdict)):
            others = {entrant.name: entrant.name for entrant in plan.entrants if entrant.name != bot}
            for name in {*re.findall(r"\w+", verdict), "a.b (c)", "bot1 and me"} - others.keys():
                renamed = renamed_verdict(verdict.replace(bot, name), others | {name: "ID"})
                assert renamed == verdict.replace(bot, "ID")
