import json
import sqlite3
from contextlib import closing

import pytest

from tests.offline.runs import HOUSE, arbiter, result_of, write_bot
from tests.records import page_data


def test_luck_is_the_same_on_any_workers_and_after_a_resume_and_is_in_every_report(tmp_path):
    # It forfeits any decision but the match's first, since the playouts for a whole match are slow.
    bot = tmp_path / write_bot(tmp_path / "brief.py", "assert len(view.history) == 3")
    players = "--bot", bot, "--bot", bot, "--matches", 2, "--no-duplicate"
    options = *players, "--luck", "--seed", "luck"
    result = result_of(*options, "--workers", 2, "--out", tmp_path)
    assert result["luck_adjusted"].keys() == result["comparison"].keys()
    assert result["luck_adjusted"] != result["comparison"]
    with closing(sqlite3.connect(tmp_path / "tournament.db", isolation_level=None)) as database:
        assert database.execute("DELETE FROM jobs WHERE first_match > 0").rowcount

    resumed = arbiter("tournament", *options, "--workers", 1, "--out", tmp_path)
    assert json.loads((tmp_path / "result.json").read_text()) == result
    for report in resumed.stdout, (tmp_path / "report.html").read_text():
        assert "With the luck of the cards taken out" in report
    assert page_data((tmp_path / "replays/t1m1.html").read_text())["swings"]

    without = arbiter("tournament", *players, "--out", tmp_path)
    assert "it began with --luck" in without.stderr


@pytest.mark.parametrize("other", [("--game", "clash"), ("--seats", 3, "--bot", "search")])
def test_luck_is_refused_outside_two_seat_color_clash(other):
    run = arbiter("tournament", *HOUSE, "--luck", *other)
    assert (run.returncode, "--luck is for Color Clash with two seats" in run.stderr) == (2, True)
