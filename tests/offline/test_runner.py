import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import pytest

from arbiter.bots import HOUSE_BOTS
from arbiter.core.randomness import seed_from_text
from arbiter.games import GAMES
from arbiter.match.header import Setup
from arbiter.match.record import verify
from arbiter.offline.job import JobContext
from arbiter.offline.pools import local_pool
from arbiter.offline.runner import Pool, Runner
from arbiter.offline.storage.folder import open_folder
from arbiter.offline.storage.resuming import Beginning
from arbiter.offline.worker import MAX_KEPT_ENTRANTS
from arbiter.tournament.plan import Entrant, Kind, Plan
from arbiter.tournament.standings import report_of
from tests.games import sticks
from tests.offline.runs import write_bot
from tests.tournament.plans import verdict

CARELESS = Entrant("careless", Kind.HOUSE, "careless")
PERFECT = Entrant("perfect", Kind.PYTHON, "tests.games.sticks:Perfect")
TOURNAMENT = JobContext(
    Plan((CARELESS, PERFECT), 100), Setup(sticks.GAMES["sticks"], {"least": 150}).text, seed_from_text("a")
)


@contextmanager
def pool_that_knows_sticks():
    with patch.dict(GAMES), patch.dict(HOUSE_BOTS), local_pool(1) as pool:
        sticks.register()
        pool.executor.submit(sticks.register).result()
        yield pool


def test_a_third_game_is_played_rated_and_recorded_with_no_change_to_the_tournament_code(tmp_path):
    runner = Runner(TOURNAMENT)
    with open_folder(tmp_path, to_play=True) as folder, pool_that_knows_sticks() as pool:
        folder.begin(Beginning.of(TOURNAMENT, "a"))
        runner.run(pool, lambda done: folder.append(done, runner.schedule.draws), keep_inputs=True)
        winners = [verify(record).result.winner for record in folder.records()]
    report = report_of(runner.schedule)
    assert winners == [1, 0] * 50
    assert verdict(runner.schedule).startswith("careless is worse than perfect")
    # That is more requests than the pickler remembers.
    assert report.standings[0].thinking.decisions > 4000


def test_a_python_bots_thinking_time_is_that_of_its_act_and_not_of_the_trip(tmp_path):
    # Its first answer is slow to be judged, which happens in its process but after `act` has returned.
    top = """
        with open('loaded', 'w') as file: file.write(str(time.monotonic()))
        class Draw:
            def __eq__(self, number):
                time.sleep(0.5 * (number == 65))
                return number == 65
    """
    act = """
        if len(view.history) == 3:
            time.sleep(0.1)
            return Draw()
    """
    bot = write_bot(tmp_path / "bot.py", act, top)
    plan = Plan((Entrant("bot", Kind.PYTHON, bot, str(tmp_path)), Entrant("random", Kind.HOUSE, "random")), 1)
    setup = Setup(GAMES["color-clash"], GAMES["color-clash"].load_settings({}))
    runner = Runner(replace(TOURNAMENT, plan=plan, setup_text=setup.text))
    with local_pool(1) as pool:
        runner.run(pool)
        playing_seconds = time.monotonic() - float((tmp_path / "loaded").read_text())
    row = report_of(runner.schedule).standing_of(0)
    assert row.thinking.decisions > 1 and row.thinking.longest >= 0.1
    assert row.thinking.seconds <= playing_seconds - 0.5


def test_a_worker_that_is_killed_ends_the_run_with_a_plain_error(tmp_path):
    bot = write_bot(
        tmp_path / "bot.py", "psutil.Process().parent().parent().kill(); time.sleep(60)", "import psutil"
    )
    plan = Plan((CARELESS, Entrant("bot", Kind.PYTHON, bot, str(tmp_path))), 2)
    with (
        pytest.raises(ChildProcessError, match="worker process was killed"),
        pool_that_knows_sticks() as pool,
    ):
        Runner(replace(TOURNAMENT, plan=plan)).run(pool)


def test_a_large_field_is_played_in_an_order_that_seldom_starts_a_bot_again():
    entrants = tuple(Entrant(str(number), Kind.HOUSE, "strategist") for number in range(32))
    game = GAMES["color-clash"]
    runner = Runner(JobContext(Plan(entrants, 2), Setup(game, game.load_settings({})).text, bytes(32)))
    running, starts = [], []

    def follow(done):
        for entrant in runner.schedule.pairings[done.results.pairing].entrants:
            running.remove(entrant) if entrant in running else starts.append(entrant)
            running[:] = [*running, entrant][-MAX_KEPT_ENTRANTS:]

    with ThreadPoolExecutor(1) as executor:
        runner.run(Pool(executor, 1, private=False), follow)
    assert len(starts) < len(runner.schedule.pairings) / 4
