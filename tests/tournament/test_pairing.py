"""Matches that no seat could play."""

import pytest

from arbiter.tournament.plan import Sprt, System
from arbiter.tournament.report.standings import summarize
from arbiter.tournament.report.verdict import verdict_of
from arbiter.tournament.results import VOID, Cause, Fault, Results
from arbiter.tournament.schedule import Schedule
from tests.tournament.plans import plan_of


def results_of(story, first=0):
    """A word for each match: who forfeited it, or `-` for a played one. Seat 1 wins them all."""
    results = Results(0, first)
    for match, word in enumerate(story.split(), first):
        results.winners.append(1)
        results.actions.append(20 if word == "-" else 0)
        results.faults += [Fault(match, int(who), Cause.TIMEOUT) for who in word.strip("-")]
    return results


@pytest.mark.parametrize("in_one_job", [True, False])
@pytest.mark.parametrize(
    ("story", "rated"),
    [("0 0 0 0", "yyyy"), ("01 01", "nn"), ("0 1 0 0", "nnnn"), ("- 0 1 01", "yyyn"), ("0 1 - 0", "nnyy")],
    ids=["one fails", "neither starts", "neither ever acts", "both have acted", "they recover"],
)
def test_a_match_that_no_seat_could_play_is_not_rated(story, rated, in_one_job):
    schedule = Schedule(plan_of(2, len(rated)))
    for first, part in enumerate([story] if in_one_job else story.split()):
        schedule.add(results_of(part, first))
    assert "".join("n" if seat == VOID else "y" for seat in schedule.pairings[0].winners) == rated
    assert [row.matches for row in summarize(schedule).standings] == [rated.count("y")] * 2


def play_with(broken, plan):
    """The broken entrants never start, and otherwise seat 0 wins."""
    schedule = Schedule(plan)
    while not schedule.finished:
        pairing = next(iter(schedule.open.values()))
        fixture = pairing.fixtures.at(pairing.played)
        faults = [Fault(fixture.match, who, Cause.NO_START) for who in fixture.entrants if who in broken]
        winner = int(fixture.entrants[0] in broken)
        schedule.add(Results(fixture.pairing, fixture.match, [winner], [0 if faults else 20], faults))
    return summarize(schedule)


@pytest.mark.parametrize(
    "plan",
    [
        plan_of(2, 100),
        plan_of(2, 100, sprt=Sprt(0, 100)),
        plan_of(3, 5, system=System.SWISS),
        plan_of(4, 5, system=System.ELIMINATION),
    ],
    ids=["round-robin", "sprt", "swiss", "elimination"],
)
def test_no_play_means_no_winner(plan):
    summary = play_with(range(4), plan)
    assert verdict_of(summary).startswith("No match could be rated, so there is no winner.")
    assert "passed" not in verdict_of(summary) and "failed" not in verdict_of(summary)
    assert all(row.faults and not row.wins for row in summary.standings)
    assert {bout.winner for bouts in summary.rounds for bout in bouts if bout.entrants[1:]} <= {None}


@pytest.mark.parametrize(("edition", "points"), [(1, 0.5), (2, 0)])
def test_a_swiss_pairing_that_neither_could_play_gives_no_points_but_in_the_first_edition(edition, points):
    summary = play_with({0, 2}, plan_of(4, 2, system=System.SWISS, rounds=1, edition=edition))
    assert [row.swiss.points for row in summary.standings if row.faults] == [points] * 2


def test_a_bot_that_works_beats_those_that_went_through_without_playing():
    summary = play_with({0, 2, 3}, plan_of(4, 3, system=System.ELIMINATION))
    assert verdict_of(summary).startswith("bot1 wins the tournament.")
    assert summary.standings[1].name == "bot0"
