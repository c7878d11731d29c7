from arbiter.tournament.plan import System
from arbiter.tournament.results import DRAW
from tests.tournament.plans import best_seed_wins, plan_of, play_out, shown


def swiss_verdict(rounds, winner):
    schedule, _ = play_out(plan_of(4, 21, system=System.SWISS, rounds=rounds), winner)
    return shown(schedule).data["verdict"]


def test_the_verdict_says_why_a_swiss_winner_that_is_behind_in_elo_won():
    def only_bot0_wins_narrowly(fixture):
        seat = best_seed_wins(fixture)
        return 1 - seat if 0 in fixture.entrants and fixture.match < 10 else seat

    verdict = swiss_verdict(3, only_bot0_wins_narrowly)
    assert verdict.startswith("bot0 wins the tournament.")
    assert "bot0 ranks first on points, 3 to 2: points count pairings" in verdict


def test_the_verdict_says_when_tie_breaks_decided_a_swiss_tournament():
    def only_bot1_drops_a_match(fixture):
        seat = best_seed_wins(fixture)
        return 1 - seat if 1 in fixture.entrants and fixture.match == 0 else seat

    verdict = swiss_verdict(1, only_bot1_drops_a_match)
    assert verdict.endswith("They are level on points, and bot0 ranks first on the tie-breaks.")


def test_bots_that_are_level_on_everything_are_tied_and_neither_wins():
    verdict = swiss_verdict(1, best_seed_wins)
    assert verdict.startswith("bot0 and bot1 are tied for first place.")
    assert "wins" not in verdict and "ranks first" not in verdict and "ahead" not in verdict
    assert swiss_verdict(3, lambda _: DRAW).startswith("bot0, bot1, bot2 and bot3 are tied for first place.")


def test_the_verdict_says_when_seeding_decided_a_final():
    schedule, _ = play_out(plan_of(2, 3, system=System.ELIMINATION), lambda _: DRAW)
    assert "The final was level, and it is the higher seed." in shown(schedule).data["verdict"]


def test_a_finished_round_robin_names_its_winner_whoever_was_listed_first():
    schedule, _ = play_out(plan_of(3, 20), lambda fixture: 1 - best_seed_wins(fixture))
    data = shown(schedule).data
    assert data["verdict"].startswith("bot0 is worse than bot2") and data["winners"] == ["bot2"]
    assert data["verdict"].endswith("bot2 wins the tournament.")


def test_bots_with_the_same_score_share_a_rank_and_the_verdict_names_the_tie():
    def only_the_last_is_weaker(fixture):
        return best_seed_wins(fixture) if 3 in fixture.entrants else 0

    data = shown(play_out(plan_of(4, 2), only_the_last_is_weaker)[0]).data
    assert [row["rank"] for row in data["standings"]] == [1, 1, 1, 4]
    assert data["verdict"].endswith("bot0, bot1 and bot2 are tied for first place.")
    assert {row["rank"] for row in shown(play_out(plan_of(55, 2), lambda _: 0)[0]).data["standings"]} == {1}


def test_a_clear_swiss_winner_needs_no_reason():
    assert "ranks first" not in swiss_verdict(3, best_seed_wins)
