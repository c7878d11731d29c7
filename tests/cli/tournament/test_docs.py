import shlex

import pytest

from tests.offline.runs import arbiter, result_of
from tests.programs import require
from tests.test_docs import ROOT, blocks, shell, text_of


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "thrifty.py").write_text(blocks("docs/bots.md", "python")[0])
    return tmp_path


def test_the_manuals_first_tournament_prints_its_verdict(folder):
    command, *_, verdict = blocks("docs/bots.md", "console")[0].splitlines()
    assert arbiter(*shlex.split(command)[2:], cwd=folder).stdout.splitlines()[-1] == verdict


def test_the_pages_file_runs_and_every_key_of_the_result_is_on_the_page(folder):
    page = "docs/tournaments.md"
    (folder / "cup.toml").write_text(blocks(page, "toml")[0])
    result = result_of("cup.toml", "--matches", 2, "--decision-time", 30, "--workers", 1, cwd=folder)
    assert result["faults"] == []
    keys = {*result, *result["standings"][0], *result["comparison"], *result["rounds"][0][0]}
    assert {key for key in keys if f"`{key}`" not in text_of(page)} == set()


def test_the_manuals_competition_runs_from_its_entries_to_its_final(tmp_path):
    require("bwrap", "apt-get install bubblewrap")
    require("cc", "apt-get install gcc")
    (tmp_path / "clients").symlink_to(ROOT / "clients")
    script = "".join(blocks("docs/competitions.md", "sh"))
    printed = shell(script.replace(" --out", " --matches 2 --decision-time 30 --workers 1 --out"), tmp_path)
    assert "played 6 of 6 matches" in printed and "played 4 of 6 matches" in printed
    assert "forfeited" not in printed
    assert (tmp_path / "site/index.html").exists() and (
        tmp_path / "final/records/final-1/ann.2-vs-bo.1/1.json"
    ).exists()
