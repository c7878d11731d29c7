import json

import pytest

from tests.client.commands import run

WEEKEND = (
    'name = "weekend"\nrating_pool = "spring"\nowned_cards_only = true\nclock.decision_ms = 30_000\n[clash]\n'
)


@pytest.fixture(autouse=True)
def _served(start_process, monkeypatch, tmp_path):
    monkeypatch.setenv("ARBITER_ADDRESS", start_process().address)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cards.csv").write_text(run("cards", "--format", "csv").stdout)
    (tmp_path / "weekend.toml").write_text(WEEKEND, encoding="utf-16")


def test_a_mode_is_set_from_a_file_and_a_spreadsheet_and_reads_back_as_it_can_be_set(tmp_path):
    line = "weekend: clash, 2 seats, 30 s a decision, its own cards, owned cards only, rated in spring"
    assert run("modes", "set", "weekend.toml", "--catalog", "cards.csv").stdout == f"Set {line}\n"
    shown = run("modes", "show", "weekend").stdout
    assert len(json.loads(shown)["clash"]["catalog"]) == 60
    assert run("modes", "delete", "weekend").exit_code == 0 and line not in run("modes", "list").stdout
    (tmp_path / "again.json").write_text(shown)
    assert run("modes", "set", "again.json").exit_code == 0 and line in run("modes", "list").stdout


def test_a_bad_file_is_named_with_its_cause_and_sets_nothing(tmp_path):
    (tmp_path / "bad.csv").write_text((tmp_path / "cards.csv").read_text().replace(",1,", ",x,", 1))
    for text, flags, cause in [
        (WEEKEND.replace("rating_pool", "ratings"), [], 'no field named "ratings"'),
        (WEEKEND.replace("30_000", '"soon"'), [], "decision_ms"),
        (WEEKEND.replace('"weekend"', "\u201cweekend\u201d"), [], "a curly quote"),
        (WEEKEND.replace("clash", "color_clash"), ["--catalog", "cards.csv"], "only a mode of Clash"),
        (WEEKEND, ["--catalog", "bad.csv"], "bad.csv, row 2"),
    ]:
        (tmp_path / "bad.toml").write_text(text)
        ran = run("modes", "set", "bad.toml", *flags)
        assert ran.exit_code == 1 and "bad." in ran.stderr and cause in ran.stderr, ran.stderr
    assert "no mode named 'weekend'" in run("modes", "delete", "weekend").stderr
