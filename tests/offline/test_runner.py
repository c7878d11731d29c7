from dataclasses import replace

import pytest

from arbiter.core.randomness import seed_from_text
from arbiter.match.header import Setup
from arbiter.match.record import verify
from arbiter.offline.folder import open_folder
from arbiter.offline.job import Parts, Stage
from arbiter.offline.pools import local_workers
from arbiter.offline.runner import Runner
from arbiter.tournament.plan import Entrant, Kind, Plan
from arbiter.tournament.report.standings import summarize
from tests.games.sticks import GAMES
from tests.offline.runs import write_bot

PARTS = Parts("tests.games.sticks:GAMES", "tests.games.sticks:HOUSE_BOTS")
CARELESS = Entrant("careless", Kind.HOUSE, "careless")
PERFECT = Entrant("perfect", Kind.PYTHON, "tests.games.sticks:Perfect")
STAGE = Stage(
    PARTS, Plan((CARELESS, PERFECT), 100), Setup(GAMES["sticks"], {"least": 150}).text, seed_from_text("a")
)


def test_a_third_game_is_played_rated_and_recorded_with_no_change_to_the_tournament_code(tmp_path):
    runner = Runner(STAGE)
    with open_folder(tmp_path, to_play=True) as folder, local_workers(1) as workers:
        folder.begin(STAGE, "a")
        runner.run(workers, folder.append, keep_inputs=True)
        winners = [verify(record).result.winner for record in folder.records(PARTS)]
    summary = summarize(runner.schedule)
    assert winners == [1, 0] * 50
    assert summary.verdict.startswith("careless is worse than perfect")
    # That is more requests than one pickler serves.
    assert summary.standings[0].thinking.decisions > 4000


def test_a_worker_that_is_killed_ends_the_run_with_a_plain_error(tmp_path):
    bot = write_bot(
        tmp_path / "bot.py", "psutil.Process().parent().parent().kill(); time.sleep(60)", "import psutil"
    )
    plan = Plan((CARELESS, Entrant("bot", Kind.PYTHON, bot)), 2)
    with pytest.raises(ChildProcessError, match="worker process was killed"), local_workers(1) as workers:
        Runner(replace(STAGE, plan=plan, directory=str(tmp_path))).run(workers)
