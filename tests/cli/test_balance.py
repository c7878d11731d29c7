import csv
import json

import pytest

from arbiter.analysis.balance import study
from arbiter.analysis.balance.jobs import budget_for
from tests.analysis.balance.test_strength import twins
from tests.client import commands

QUICK = "balance", "--catalog", "new.json", "--effort", 0.01


@pytest.fixture(autouse=True)
def _catalogs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Even the least effort searches for decks for far longer than these tests need.
    monkeypatch.setattr(study, "budget_for", lambda *size: budget_for(*size)._replace(rounds=1, swings=1000))
    new = twins(c=1.5)
    new[2]["name"] = "=<b>Champion"
    (tmp_path / "new.json").write_text(json.dumps(new))
    (tmp_path / "old.json").write_text(json.dumps(twins()))


def test_a_seed_gives_one_result_on_any_number_of_workers_and_its_decks_are_legal(tmp_path):
    one, two = (commands.run(*QUICK, "--format", "json", "--workers", n).stdout for n in (1, 2))
    result = json.loads(one)
    assert one == two and result["cards"][0]["id"] == "c" and result["cards"][0]["elo_low"] > 0
    assert sum(deck["weight"] for deck in result["decks"]) == pytest.approx(1)
    (tmp_path / "deck.json").write_text(json.dumps(result["decks"][0]))
    assert commands.run("deck", "check", "deck.json", "--catalog", "new.json").exit_code == 0


def test_a_patch_is_named_in_the_spreadsheet_and_on_the_page_where_a_name_stays_text(tmp_path):
    ran = commands.run(*QUICK, "--against", "old.json", "--format", "csv", "--html", "page.html")
    first = next(csv.DictReader(ran.stdout.splitlines()))
    assert (first["name"], first["beyond_noise"]) == ("'=<b>Champion", "True") and "hp" in first["edits"]
    page = (tmp_path / "page.html").read_text()
    assert "=&lt;b&gt;Champion" in page and "<b>Champion" not in page and "<svg" in page


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--max-total-tier", 0], "new.json: "),
        (["--html", "new.json"], "would replace the catalog"),
        (["--html", "nowhere/page.html"], "not a folder"),
    ],
)
def test_what_cannot_work_is_refused_before_the_work(flags, cause):
    ran = commands.run(*QUICK, *flags)
    assert ran.exit_code and cause in ran.stderr
