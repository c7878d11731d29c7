import os

import pytest

from arbiter.core.refusal import Refusal
from arbiter.entrants.submissions import find_submissions


def test_names_that_no_bot_may_have_are_mended_and_stay_apart(tmp_path):
    for stem in ("a" * 70, "a" * 71, " ", "x\x1by", "x\ny", os.fsdecode(b"\xff"), "Zoë"):
        (tmp_path / f"{stem}.py").touch()
    names = [entrant.name for entrant in find_submissions(tmp_path)]
    assert len(set(names)) == 7
    assert [name.partition("~")[0] for name in names] == ["", "Zoë", "a" * 55, "a" * 55, "x_y", "x_y", "_"]


def test_a_run_that_is_not_executable_is_left_out_with_a_notice(tmp_path, caplog):
    (tmp_path / "ann").mkdir()
    (tmp_path / "ann/run").touch()
    assert find_submissions(tmp_path) == []
    assert "ann/run' is left out" in caplog.text


def test_too_many_bots_are_refused(tmp_path):
    for number in range(128):
        (tmp_path / f"{number}.py").touch()
    with pytest.raises(Refusal, match="holds 128 bots; the limit is 127"):
        find_submissions(tmp_path)


def test_a_python_file_counts_in_either_case_and_a_folder_with_no_bot_py_gets_a_notice(tmp_path, caplog):
    for name in ("ann.PY", "bo.py", "bo.PY", "cy/Bot.PY", "di/main.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    entrants = find_submissions(tmp_path)
    found = {entrant.name: os.path.relpath(tmp_path / entrant.source, tmp_path) for entrant in entrants}
    assert found == {"ann": "ann.PY", "bo": "bo.py", "bo.PY": "bo.PY", "cy": "Bot.PY"}
    assert "di' is left out" in caplog.text
