"""Verdicts that take real bots to go wrong."""

import pytest

from tests.offline.runs import arbiter, result_of, row_of, write_bot


@pytest.mark.parametrize("where", ["top", "act"])
def test_two_bots_with_the_same_missing_import_are_both_reported_and_neither_wins(tmp_path, where):
    bots = [f"--bot={write_bot(tmp_path / name, **{where: 'import absent'})}" for name in ("a.py", "b.py")]
    result = result_of(*bots, "--matches", 100, "--workers", 1, "--out", "out", cwd=tmp_path)
    assert result["verdict"].startswith("No match could be rated, so there is no winner.")
    assert [(row["wins"], row["rating"]) for row in result["standings"]] == [(0, None), (0, None)]
    reported = {f["name"] for f in result["faults"] if "named 'absent'" in f["examples"][0]["detail"]}
    assert reported == {"a.py", "b.py"}
    assert arbiter("tournament", "--out", "out", "--record", "t1m1", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(("where", "matches"), [("act", 1), ("top", 10)])
def test_a_walkover_is_not_won_by_a_bot_that_would_have_failed_at_its_first_move(tmp_path, where, matches):
    bots = (
        write_bot(tmp_path / "a.py", **{where: "import absent"}),
        write_bot(tmp_path / "b.PY", "import absent"),
    )
    result = result_of(*(f"--bot={bot}" for bot in bots), "--matches", matches, "--workers", 1, cwd=tmp_path)
    assert result["verdict"].startswith("No match could be rated, so there is no winner.")
    assert {faults["name"] for faults in result["faults"]} == set(bots)


def test_under_same_deals_two_bots_that_play_alike_are_rated_alike():
    bots = "--bot=strategist", "--bot=random", "--bot=random"
    result = result_of(*bots, "--system=gauntlet", "--same-deals", "--matches=51", "--seed=a", "--workers=1")
    one, other = row_of(result, "random"), row_of(result, "random#2")
    assert (
        0 < one["wins"] < 51
        and one | {key: other[key] for key in ("name", "too_close", "more_matches")} == other
    )
    assert "needs --system gauntlet" in arbiter("tournament", *bots, "--same-deals").stderr
