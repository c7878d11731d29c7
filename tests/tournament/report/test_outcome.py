from arbiter.tournament.plan import System
from arbiter.tournament.report.outcome import outcome_of
from tests.tournament.plans import best_seed_wins, plan_of, play_out


def swiss_verdict(rounds, winner):
    schedule, _ = play_out(plan_of(4, 21, system=System.SWISS, rounds=rounds), winner)
    return outcome_of(schedule, "", "", {}, lambda fixture: "").result["verdict"]


def test_the_verdict_says_why_a_swiss_winner_that_is_behind_in_elo_won():
    def only_bot0_wins_narrowly(fixture):
        seat = best_seed_wins(fixture)
        return 1 - seat if 0 in fixture.entrants and fixture.match < 10 else seat

    verdict = swiss_verdict(3, only_bot0_wins_narrowly)
    assert verdict.startswith("bot0 wins the tournament.")
    assert "bot0 ranks first on points, 3 to 2: points count tables" in verdict


def test_the_verdict_says_when_tie_breaks_decided_a_swiss_tournament():
    verdict = swiss_verdict(1, best_seed_wins)
    assert verdict.endswith("They are level on points, and bot0 ranks first on the tie-breaks.")


def test_a_clear_swiss_winner_needs_no_reason():
    assert "ranks first" not in swiss_verdict(3, best_seed_wins)
