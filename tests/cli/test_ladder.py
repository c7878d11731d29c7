"""`arbiter ladder`, as a teacher runs it."""

import csv
import json
import os
import re
import signal
import sqlite3
import subprocess
from contextlib import closing
from html import unescape
from pathlib import Path
from urllib.parse import urlparse
from zipfile import ZipFile

import pytest
from playwright.sync_api import sync_playwright

from arbiter.wire.record import message_from_json
from arbiter_client import verify_record
from tests.offline.runs import ARBITER, arbiter, row_of, wait_for, write_bot
from tests.programs import require
from tests.web.browsing import PHONE, chromium_path

QUICK = ("ladder", "bots", "--out", "site", "--workers", "1", "--decision-time", "30", "--matches", "2")
UNSANDBOXED = (*QUICK, "--no-sandbox")
ODD = "<b>O'Hara & co #1?"
# Answers with its first legal move, which it finds by a file beside it.
STDIO = "#!/bin/sh\nexec sed -u -E -f answer.sed\n"


def climb(home, *words):
    run = arbiter(*words, "--format", "json", cwd=home)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def versions(result):
    return {row["name"]: row["version"] for row in result["standings"]}


def page_of(site, name):
    links = re.findall(r'href="([^"]+)"><bdi>(.*?)</bdi>', (site / "index.html").read_text())
    return next(site / link for link, text in links if unescape(text) == name)


@pytest.fixture
def bots(tmp_path):
    (tmp_path / "bots").mkdir()
    return tmp_path / "bots"


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    """A sandboxed class with every kind of bot, and its results before and after some resubmit or leave."""
    require("bwrap", "apt-get install bubblewrap")
    home = tmp_path_factory.mktemp("term")
    bots = home / "bots"
    for folder in ("ann", "shell", ".git", "__pycache__", "notes"):
        (bots / folder).mkdir(parents=True)
    write_bot(bots / "ann.py", top=f"assert not os.path.exists({str(bots)!r})")
    write_bot(bots / "ann/bot.py", top="import beside")
    (bots / "ann/beside.py").touch()
    (bots / "shell/run").write_text(STDIO)
    (bots / "shell/run").chmod(0o755)
    (bots / "shell/answer.sed").write_text(r's/.*"legalMoves": ?\["([A-Z_0-9]+)".*/\1/')
    write_bot(bots / f"{ODD}.py", 'print("hush"); raise KeyError("hush " + __file__)')
    for ignored in (".git/bot.py", "__pycache__/bot.py", "._ann.py", "notes.txt"):
        write_bot(bots / ignored)
    (bots / "typo.py").write_text("class Bot:\n    def act(self, hush\n")
    write_bot(bots / "needy.py", top="import no_such_module  # hush")
    (bots / "link.py").symlink_to("ann.py")
    first = climb(home, *QUICK)
    gone = page_of(home / "site", "needy")
    (bots / "needy.py").unlink()
    write_bot(bots / "ann.py", "pass")
    (bots / "shell/answer.sed").touch()
    return home, first, climb(home, *QUICK), gone


def test_each_file_and_bot_folder_plays_and_the_broken_are_listed_with_their_errors(term):
    _, first, _, _ = term
    assert versions(first) == {"strategist": None, "ann": 1, "ann/": 1, "shell": 1, ODD: 1}
    assert first["played"] == first["matches"] == 2 * 10
    assert [(faults["name"], faults["cause"]) for faults in first["faults"]] == [(ODD, "crash")]
    errors = {broken["name"]: broken["error"] for broken in first["broken"]}
    assert list(errors) == ["link", "needy", "notes", "typo"]
    assert (
        "symbolic link" in errors["link"]
        and "no_such_module" in errors["needy"]
        and "line 2" in errors["typo"]
    )


def test_a_change_of_content_plays_only_the_new_version_and_a_removed_bot_leaves_the_site(term):
    _, first, second, gone = term
    assert versions(second) == versions(first) | {"ann": 2}
    assert second["played"] == 2 * 4
    assert second["cross_table"]["shell"]["ann/"] == first["cross_table"]["shell"]["ann/"]
    assert not gone.exists()


def test_each_replay_has_a_record_that_the_ladders_lasting_key_signed(term):
    home, first, second, _ = term
    site, key = home / "site", first["public_key"]
    assert key == second["public_key"] and key in (site / "index.html").read_text()
    links = re.findall(r'href="\.\./([^"]+\.json)"', page_of(site, ODD).read_text())
    assert links and len([*site.glob("replays/*.json")]) == len([*site.glob("replays/*.html")])
    for link in links:
        record = message_from_json((site / link).read_bytes())
        verify_record(record, key)
        assert ODD in [seat.name for seat in record.seats]


def test_the_site_holds_no_secret_source_traceback_or_path(term):
    home = term[0]
    with closing(sqlite3.connect(home / "bots/.ladder/ladder.db")) as state:
        secrets = [
            secret for (secret,) in state.execute("SELECT DISTINCT json_extract(terms, '$.secret') FROM jobs")
        ]
        [(key,)] = state.execute(
            "SELECT DISTINCT json_extract(json, '$') FROM facts WHERE name = 'private key'"
        )
    everything = "".join(path.read_text() for path in (home / "site").rglob("*") if path.is_file())
    assert len(secrets) == 4
    assert [
        text for text in (*secrets, key, "hush", "Traceback", str(home), "/bot/") if text in everything
    ] == []
    assert (home / "bots/.ladder/ladder.db").stat().st_mode & 0o077 == 0


def test_the_site_can_be_followed_from_its_files_on_a_phone(term):
    home, _, result, _ = term
    chromium = chromium_path()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport=PHONE)
        fetched = []
        page.on("request", lambda request: fetched.append(urlparse(request.url).scheme))

        def follow(name):
            page.get_by_role("link", name=name, exact=True).first.click()
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
            return page.inner_text("body")

        page.goto((home / "site/index.html").as_uri())
        assert page.locator(".board bdi").all_inner_texts() == [row["name"] for row in result["standings"]]
        assert "typo: It is not valid Python (SyntaxError) at line 2." in page.inner_text("body")
        follow("Cross-table")
        assert page.locator(".cross small").count() == 5 * 4
        follow("Leaderboard")
        assert "2 (present)" in follow("ann") and page.locator(".plot circle").count() == 2
        assert "It raised KeyError at line 5." in follow(ODD)
        page.get_by_role("link", name="A fault against").first.click()
        page.get_by_text(ODD).first.wait_for()
    assert set(fetched) <= {"file", "data"}


def test_an_overlapping_run_is_refused_and_a_killed_one_is_carried_on(bots, tmp_path):
    gate = tmp_path / "gate"
    write_bot(bots / "ann.py")
    # It plays its two matches against the anchor, and waits in the next.
    write_bot(
        bots / "bo.py",
        f"""
        matches.add(self)
        if len(matches) > 2 and not os.path.exists({str(gate)!r}):
            open({str(gate)!r}, "w")
            time.sleep(99)
        """,
        top="matches = set()",
    )
    with subprocess.Popen([*ARBITER, *UNSANDBOXED], cwd=tmp_path, start_new_session=True) as first:
        try:
            wait_for(gate.exists)
            second = arbiter(*UNSANDBOXED, cwd=tmp_path)
        finally:
            os.killpg(first.pid, signal.SIGKILL)
    assert second.returncode == 1 and "another run is using" in second.stderr
    result = climb(tmp_path, *UNSANDBOXED)
    assert (result["played"], result["matches"], result["faults"]) == (2, 6, [])
    assert not (bots / ".ladder/copies").exists()


def test_files_that_change_during_a_run_wait_for_the_next(bots, tmp_path):
    # Its process is started twice: to see that it loads, and then to play.
    write_bot(bots / "ann.py", top=f"open({str(bots / 'ann.py')!r}, 'w').write('broken')")
    result = climb(tmp_path, *UNSANDBOXED)
    assert (versions(result)["ann"], result["faults"], result["broken"]) == (1, [], [])
    assert [broken["name"] for broken in climb(tmp_path, *UNSANDBOXED)["broken"]] == ["ann"]


def test_a_bot_that_hangs_against_the_anchor_keeps_nobody_else_waiting(bots, tmp_path):
    write_bot(bots / "ann.py")
    write_bot(bots / "stuck.py", "time.sleep(99)")
    result = climb(tmp_path, *UNSANDBOXED, "--matches", 4, "--decision-time", 0.3)
    faults = {faults["cause"]: faults["matches"] for faults in result["faults"] if faults["name"] == "stuck"}
    assert faults == {"timeout": 3, "withdrawn": 5}


def test_clash_with_a_bot_named_as_the_anchor_and_the_site_inside_the_folder(bots, tmp_path):
    deck = "from arbiter.bots import house_bot\nclass Bot:\n    def act(self, view):\n        return {}"
    (bots / "strategist.py").write_text(deck.format("house_bot('clash', 'random').act(view)"))
    words = *UNSANDBOXED, "--game", "clash", "--out", "bots/site"
    result = climb(tmp_path, *words)
    assert (versions(result), result["faults"]) == ({"strategist": 1, "house/strategist": None}, [])
    assert row_of(result, "house/strategist")["rating"] == 0
    assert "this run played 0 of 2 matches" in arbiter(*words, cwd=tmp_path).stdout


def test_an_empty_folder_gets_a_site_and_later_runs_must_keep_its_rules(bots, tmp_path):
    assert climb(tmp_path, *UNSANDBOXED)["standings"] == []
    assert "No bot is on the ladder yet" in (tmp_path / "site/index.html").read_text()
    run = arbiter(*UNSANDBOXED, "--game", "clash", cwd=tmp_path)
    assert run.returncode == 1 and "began with --game color-clash" in run.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "."], "would publish bots"),
        (["--state", "site/state"], "would publish site/state"),
        (["--state", "state", "--out", "state/private"], "would publish state/private"),
        (["--out", "bots/ann/site"], "among the files of the bot ann"),
        (["--out", "mine"], "its index.html would be overwritten"),
        (["--anchor", "ann"], "takes a house bot"),
        (["--decision-time", "0"], "the decision time runs from"),
        (["--sandbox"], "the sandbox cannot start"),
    ],
)
def test_what_would_leak_overwrite_or_run_unprotected_is_refused(
    bots, tmp_path, monkeypatch, options, message
):
    (bots / "ann").mkdir()
    write_bot(bots / "ann/bot.py", top=f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/index.html").write_text("mine")
    monkeypatch.setenv("PATH", "")
    run = arbiter(*UNSANDBOXED, *options, cwd=tmp_path)
    assert run.returncode and message in run.stderr
    assert not (tmp_path / "ran").exists() and (tmp_path / "mine/index.html").read_text() == "mine"


def test_every_key_of_the_result_is_on_the_docs_page(term):
    page, result = (Path(__file__).parents[2] / "docs/competitions.md").read_text(), term[1]
    assert {
        key for key in [*result, *result["faults"][0], *result["broken"][0]] if f"`{key}`" not in page
    } == set()


def test_a_script_that_does_not_start_is_listed_with_the_cause(bots, tmp_path):
    scripts = {"crlf": "#!/bin/sh\r\n", "mark": "\ufeff#!/bin/sh\n", "quits": "#!/bin/sh\necho hush >&2\n"}
    for name, script in scripts.items():
        (bots / name).mkdir()
        (bots / name / "run").write_bytes(script.encode())
        (bots / name / "run").chmod(0o755)
    crlf, mark, quits = (broken["error"] for broken in climb(tmp_path, *UNSANDBOXED)["broken"])
    assert crlf == mark and "save it with LF line endings" in crlf and "it printed 'hush'" in quits
    index = (tmp_path / "site/index.html").read_text()
    assert "LF line endings" in index and "Its process ended with status 0." in index and "hush" not in index


def test_each_entrant_has_a_private_page_with_its_own_errors_and_output_alone(term):
    pages = {page.name.partition("~")[0]: page.read_text() for page in term[0].glob("bots/.ladder/private/*")}
    assert pages.keys() == {f"{name}.html" for name in ("ann", "link", "notes", "shell", "typo")} | {
        "ann_",
        ODD,
    }
    assert {name for name, page in pages.items() if "hush" in page} == {ODD}
    assert "Traceback" in pages[ODD] and "<pre>hush\n" in pages[ODD] and "<b>" not in pages[ODD]
    assert "was never closed" in pages["typo.html"]


def test_untidy_entries_play_or_are_listed_everywhere_and_each_kind_of_error_is_counted(bots, tmp_path):
    write_bot(tmp_path / "bot.py", "seen.add(self); [][0] if len(seen) < 5 else {}[0]", top="seen = set()")
    with ZipFile(bots / "cy.zip", "w") as archive:
        archive.write(tmp_path / "bot.py", "my bot/bot.py")
    (bots / "fay.js").touch()
    printed = arbiter(*UNSANDBOXED, "--matches", 6, cwd=tmp_path).stdout
    result = climb(tmp_path, *UNSANDBOXED, "--matches", 6)
    [faults], [broken] = result["faults"], result["broken"]
    kinds = [(kind["matches"], kind["summary"], kind["detail"].splitlines()[-1]) for kind in faults["kinds"]]
    assert kinds == [
        (4, "It raised IndexError at line 5", "IndexError: list index out of range"),
        (2, "It raised KeyError at line 5", "KeyError: 0"),
    ]
    assert "cy forfeited 2 (crash): It raised KeyError" in printed
    assert "2 forfeited: crash.</strong> It raised KeyError" in page_of(tmp_path / "site", "cy").read_text()
    assert broken["name"] == "fay" and "an executable named run" in broken["summary"]
    assert broken["summary"] in printed and broken["summary"] in (tmp_path / "site/index.html").read_text()


def test_going_back_to_an_old_file_brings_no_old_results_back(bots, tmp_path):
    results = []
    for content in ("A = 1", "A = 2", "A = 1"):
        write_bot(bots / "ann.py", top=content)
        results.append(climb(tmp_path, *UNSANDBOXED))
    assert [(versions(result)["ann"], result["played"]) for result in results] == [(1, 2), (2, 2), (3, 2)]


def test_a_final_counts_no_earlier_match_and_begins_again_if_anyone_resubmits(bots, tmp_path):
    write_bot(bots / "ann.py")
    write_bot(bots / "bo.py")
    standing = climb(tmp_path, *UNSANDBOXED, "--matches", 10)
    final, again = (climb(tmp_path, *UNSANDBOXED, "--final") for _ in range(2))
    assert (final["final"], final["played"], final["matches"]) == (True, 6, 6)
    assert again == final | {"played": 0}
    assert "Final standings" in (tmp_path / "site/index.html").read_text()
    assert climb(tmp_path, *UNSANDBOXED, "--matches", 10) == standing | {"played": 0}
    write_bot(bots / "bo.py", top="A = 1")
    assert climb(tmp_path, *UNSANDBOXED, "--final")["played"] == 6


def test_the_marks_have_every_entry_and_an_entrant_can_verify_a_match_and_rerun_a_decision(bots, tmp_path):
    for name in ("ann", "=bo"):
        write_bot(bots / f"{name}.py")
    (bots / "fay.js").touch()
    printed = arbiter(*UNSANDBOXED, "--final", "--record", "ann", "--format", "csv", cwd=tmp_path).stdout
    *placed, broken = csv.DictReader(printed.splitlines())
    assert {row["name"] for row in placed if row["rank"]} == {"ann", "'=bo", "strategist"}
    assert {row["too_close"] for row in placed} == {"True", "False"}
    assert (broken["name"], broken["rank"], broken["rating"]) == ("fay", "", "")
    assert "an executable named run" in broken["cannot_play"]
    assert len([*tmp_path.glob("site/records/final-1/*/*.json")]) == 4
    record = tmp_path / "site/records/final-1/ann.1-vs-strategist/2.json"
    assert (
        arbiter("verify", record, "--public-key", climb(tmp_path, *UNSANDBOXED)["public_key"]).returncode == 0
    )
    assert arbiter("replay", record, "--decision", 1, "--bot", bots / "ann.py").returncode == 0
    assert "has no bot 'al'" in arbiter(*UNSANDBOXED, "--record", "al", cwd=tmp_path).stderr
