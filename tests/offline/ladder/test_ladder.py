"""Plays a ladder's missing matches in this process, with house bots standing in for the versions."""

import random
import secrets
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from arbiter.core.refusal import Refusal
from arbiter.games import GAMES
from arbiter.match.header import Setup
from arbiter.offline.ladder.entries import Playing
from arbiter.offline.ladder.ladder import Ladder, LadderTerms
from arbiter.offline.ladder.result import conclude
from arbiter.offline.ladder.state import open_state
from arbiter.offline.runner import Pool
from arbiter.tournament.plan import Entrant, Kind

GAME = GAMES["color-clash"]
SETUP = Setup(GAME, GAME.load_settings({}))


class Killed(Exception):
    pass


@pytest.fixture
def state(tmp_path):
    with open_state(tmp_path, SETUP.text, "strategist") as state:
        yield state


def ladder_of(state, contents, matches):
    entries = [
        Playing(Entrant(name, Kind.HOUSE, "random"), state.version_id(name, digest))
        for name, digest in contents.items()
    ]
    return Ladder(state, LadderTerms(SETUP, "strategist", matches, 1000, None), entries)


def run(state, contents, matches=1, store=Ladder.store):
    ladder = ladder_of(state, contents, matches)
    with ThreadPoolExecutor(1) as executor:
        for runner in ladder.runners():
            runner.run(Pool(executor, 1, False), partial(store, ladder, runner), keep_inputs=True)
    return conclude(ladder, ladder.schedule()).data


def test_one_new_version_among_many_plays_one_pairing_with_each_of_the_others(state):
    field = {f"bot{number}": "first" for number in range(20)}
    assert run(state, field)["played"] == 21 * 20 / 2
    assert run(state, field)["played"] == 0
    result = run(state, field | {"bot7": "second"})
    assert (result["played"], result["matches"]) == (20, 210)
    assert {row["matches"] for row in result["standings"]} == {20}


def test_a_bot_that_returns_unchanged_has_its_results_again(state):
    field = {"ann": "first", "bo": "first", "cy": "first"}
    before = run(state, field, matches=5)
    assert run(state, {"ann": "first", "cy": "first"}, matches=5)["played"] == 0
    assert run(state, field, matches=5) == before | {"played": 0}


def test_more_matches_are_added_to_those_played_and_fewer_play_nothing(state):
    field = {"ann": "first", "bo": "first"}
    results = [run(state, field, matches) for matches in (3, 8, 2)]
    assert [(result["played"], result["matches"]) for result in results] == [(9, 9), (15, 24), (0, 6)]


def test_the_anchor_stays_at_zero_and_an_old_version_keeps_its_rating(state, monkeypatch):
    # On unlucky deals, 150 matches would not show that the anchor is the stronger.
    monkeypatch.setattr(secrets, "token_bytes", random.Random(1).randbytes)
    [old] = [row for row in run(state, {"ann": "first"}, 150)["standings"] if row["name"] == "ann"]
    anchor, new = run(state, {"ann": "second"}, 150)["standings"]
    assert (anchor["name"], anchor["rating_low"], anchor["rating_high"]) == ("strategist", 0, 0)
    assert new["rating_low"] < new["rating"] < min(0, new["rating_high"])
    assert [version.standing["rating"] for version in state.versions("ann")] == [old["rating"], new["rating"]]


def test_no_deal_comes_twice_even_if_its_match_was_lost_to_a_kill(state):
    dealt = []

    def store(ladder, runner, done):
        fixtures = runner.schedule.pairings[done.results.pairing].fixtures
        dealt.extend(runner.context.seed(fixtures.at(i)) for i in range(done.results.first, done.results.end))
        if len(dealt) == 1:
            raise Killed
        ladder.store(runner, done)

    with pytest.raises(Killed):
        run(state, {"ann": "first"}, 4, store)
    for field in ({"ann": "first", "bo": "first"}, {"ann": "second", "bo": "first"}):
        run(state, field, 4, store)
    assert len(set(dealt)) == len(dealt) == 1 + 12 + 8


def test_a_stored_match_replays_to_its_result_after_the_field_has_changed(state):
    run(state, {"ann": "first", "bo": "first", "cy": "first"}, 3)
    field = {"ann": "second", "cy": "first", "di": "first"}
    run(state, field, 5)
    ladder = ladder_of(state, field, 5)
    schedule = ladder.schedule()
    for pairing in schedule.pairings:
        replayed = [ladder.replay(schedule, pairing.fixtures.at(index)) for index in range(5)]
        assert [referee.result.winner for referee in replayed] == list(pairing.winners)


@pytest.mark.parametrize("name", ["copies", "private"])
def test_a_state_folder_with_someone_elses_files_is_refused(tmp_path, name):
    (tmp_path / name).mkdir()
    with pytest.raises(Refusal, match="would be overwritten"), open_state(tmp_path, "", "strategist"):
        pass
    assert [path.name for path in tmp_path.iterdir()] == [name]
