"""Matches that no seat could play."""

import csv
from dataclasses import replace

import pytest

from arbiter.reports.tournament.named import as_csv
from arbiter.reports.tournament.page import as_html
from arbiter.tournament.plan import Sprt, System
from arbiter.tournament.results import VOID, Cause, Fault, ResultBatch
from arbiter.tournament.schedule import Schedule
from arbiter.tournament.standings import report_of
from tests.tournament.plans import plan_of, shown, verdict


def results_of(story, first=0):
    """A word for each match: who forfeited it, or `-` for a played one. Seat 1 wins them all."""
    results = ResultBatch(0, first)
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
    assert [row.matches for row in report_of(schedule).standings] == [rated.count("y")] * 2


def play_with(broken, plan):
    """The broken entrants never start, and otherwise seat 0 wins."""
    schedule = Schedule(plan)
    while not schedule.finished:
        pairing = next(iter(schedule.open.values()))
        fixture = pairing.fixtures.at(pairing.played)
        faults = [Fault(fixture.match, who, Cause.NO_START) for who in fixture.entrants if who in broken]
        winner = int(fixture.entrants[0] in broken)
        schedule.add(ResultBatch(fixture.pairing, fixture.match, [winner], [0 if faults else 20], faults))
    return schedule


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
    report = report_of(schedule := play_with(range(4), plan))
    assert verdict(schedule).startswith("No match could be rated, so there is no winner.")
    assert "passed" not in verdict(schedule) and "failed" not in verdict(schedule)
    assert all(row.forfeits and not row.wins for row in report.standings)
    assert {bout.winner for bouts in report.rounds for bout in bouts if bout.entrants[1:]} <= {None}


def test_a_swiss_pairing_that_neither_could_play_gives_no_points():
    report = report_of(play_with({0, 2}, plan_of(4, 2, system=System.SWISS, rounds=1)))
    assert [row.swiss.points for row in report.standings if row.forfeits] == [0, 0]


def test_walkovers_that_were_upheld_stand_although_neither_could_play():
    schedule = Schedule(plan_of(2, 3))
    schedule.add(replace(results_of("0 1 0"), upheld=True))
    assert schedule.pairings[0].wins == {0: 1, 1: 2}


def test_a_bot_that_works_beats_those_that_went_through_without_playing():
    schedule = play_with({0, 2, 3}, plan_of(4, 3, system=System.ELIMINATION))
    assert verdict(schedule).startswith("bot1 wins the tournament.")
    assert report_of(schedule).standings[1].entrant == 0


@pytest.mark.parametrize("system", [System.ROUND_ROBIN, System.SWISS, System.ELIMINATION])
def test_a_bot_that_never_played_has_no_place_and_no_rating(system):
    report = shown(play_with({0, 3}, plan_of(5, 3, system=system)))
    rows = report.data["standings"]
    assert {row["name"] for row in rows[3:]} == {"bot0", "bot3"} and rows[0]["rank"] == 1
    assert {row[key] for row in rows[3:] for key in ("rank", "rating", "rating_low", "rating_high")} == {None}
    assert [row["rating"] for row in csv.DictReader(as_csv(report).splitlines())][3:] == ["", ""]
    assert as_html(report).count("<td>never played</td>") == 2
    assert "than bot0" not in report.data["verdict"] and "bot0 is" not in report.data["verdict"]
