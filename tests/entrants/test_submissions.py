import os
from pathlib import Path

import pytest

from arbiter.core.refusal import Refusal
from arbiter.entrants.submissions import find_submissions


def found_among(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    return {entrant.name: entrant.folder or entrant.source for entrant in find_submissions(Path(), folder)}


def test_names_that_no_bot_may_have_are_mended_and_stay_apart(tmp_path):
    stems = ("a" * 70, "a" * 71, " ", "x\x1by", "x\ny", os.fsdecode(b"\xff"), "Zoë")
    names = found_among(tmp_path, *(f"{stem}.py" for stem in stems))
    assert [name.partition("~")[0] for name in names] == ["", "Zoë", "a" * 55, "a" * 55, "x_y", "x_y", "_"]


def test_a_name_that_a_server_takes_is_kept(tmp_path):
    stems = {"山田\u3000花子", "Ann\u00a0Lee", "Auf\u200clage"}
    assert found_among(tmp_path, *(f"{stem}.py" for stem in stems)).keys() == stems


def test_too_many_bots_are_refused(tmp_path):
    with pytest.raises(Refusal, match="holds 128 bots; the limit is 127"):
        found_among(tmp_path, *(f"{number}.py" for number in range(128)))


def test_of_entries_with_one_stem_the_likeliest_to_play_has_it_as_its_name(tmp_path):
    found = found_among(tmp_path, "bo.py", "bo.PY", "bo/run", "bo.zip", "cy.zip", "cy/notes", "cy.js")
    assert found == {"bo": "bo.py", "bo/": "bo", "cy": "cy.zip", "cy/": "cy"} | {
        name: name for name in ("bo.PY", "bo.zip", "cy.js")
    }


def test_all_is_an_entry_but_litter_paperwork_and_our_own_output(tmp_path):
    others = ("README", "marks.csv", "Thumbs.db", "__MACOSX/a", "venv/pyvenv.cfg", "final/tournament.db")
    entries = ("ann.PY", "di/main.py", "eve.py.txt", "fay.js", "gus.ipynb", "hal.tar.gz", "ida.md/bot.py")
    assert list(found_among(tmp_path, *others, *entries)) == [
        "ann",
        "di",
        "eve",
        "fay",
        "gus",
        "hal",
        "ida.md",
    ]
