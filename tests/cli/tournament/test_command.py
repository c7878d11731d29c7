import csv
import io
import json
import os
import pty
import re
import shlex
import socket
import subprocess
import sys
import urllib.request
from contextlib import suppress

import pytest
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from arbiter.cards import catalog_json
from arbiter.cli.tournament.command import command
from arbiter.entrants.references import read_entrants
from arbiter.games.clash.decks.catalog import built_in_catalog
from tests.offline.runs import ARBITER, HOUSE, arbiter, result_of, row_of, running, wait_for, write_bot


def test_one_command_tells_an_author_how_good_the_bot_is(tmp_path):
    bot = write_bot(tmp_path / "my_bot.py", "print('thinking aloud')")
    run = arbiter(
        "tournament", "--bot", bot, "--bot", "strategist", "--matches", 300, "--seed", "a", cwd=tmp_path
    )
    assert re.match(
        r"my_bot.py is worse than strategist by \d+ Elo, give or take \d+ ", run.stdout.splitlines()[-1]
    )
    assert "aloud" not in run.stdout
    assert run.stderr == "To see what my_bot.py printed, add --out FOLDER and open the report.\n"
    assert [path.name for path in tmp_path.iterdir()] == [bot]


@pytest.mark.parametrize(("game", "matches"), [("color-clash", 61), ("clash", 21)])
def test_the_json_has_the_fixed_fields_and_counts_each_pairing_exactly(game, matches):
    result = result_of(
        "--game", game, *HOUSE, "--bot", "random", "--matches", matches, "--seed", "a", "--workers", 1
    )
    assert result["matches"] == 3 * matches <= result["actions"] / 2
    assert result["standings"][0]["name"] == "strategist"
    assert {row["name"] for row in result["standings"]} == {"strategist", "random", "random#2"}
    for row in result["standings"]:
        assert row["rating_low"] < row["rating"] < row["rating_high"]
        assert row["wins"] + row["draws"] + row["losses"] == 2 * matches


def test_any_number_of_workers_gives_the_same_result_even_for_a_bot_that_uses_global_random(tmp_path):
    act = "if random.random() < 0.8: return random.choice(view.legal_moves[:-1] or view.legal_moves)"
    bot = write_bot(tmp_path / "naive.py", act)
    options = *HOUSE, "--bot", bot, "--seats", 3, "--matches", 20
    one = result_of(*options, "--workers", 1, cwd=tmp_path)
    assert one == result_of(*options, "--workers", 3, "--seed", one["seed"], cwd=tmp_path)
    assert len(one["seed"]) == 32 and not one["faults"]


def test_the_sequential_test_stops_at_the_same_match_for_any_number_of_workers():
    options = "--bot", "strategist", "--bot", "random", "--sprt", -5, 50, "--seed", "a"
    result = result_of(*options, "--workers", 1)
    assert result == result_of(*options, "--workers", 2)
    assert result["sprt"]["finding"] == "elo1" and result["matches"] < 500


def test_two_files_with_one_name_are_told_apart_by_their_folders(tmp_path):
    entrants = read_entrants(["v1/bot.py", "v2/bot.py", "v2/mine.py", "v2/mine.py"], [], tmp_path)
    assert [entrant.name for entrant in entrants] == ["v1/bot.py", "v2/bot.py", "mine.py", "mine.py#2"]


def test_a_catalog_that_the_game_would_ignore_is_refused_unless_it_is_from_the_environment(
    tmp_path, monkeypatch
):
    cards = tmp_path / "cards.json"
    cards.write_text(catalog_json(built_in_catalog()))
    assert "--catalog needs --game clash" in error_of(*HOUSE, "--catalog", cards)
    monkeypatch.setenv("ARBITER_CATALOG", str(cards))
    assert arbiter("tournament", *HOUSE, "--matches", 1, "--format", "text").returncode == 0
    crashing = tmp_path / write_bot(tmp_path / "bot.py", "raise KeyError('mine')")
    result = result_of("--bot", crashing, "--bot", "random", "--matches", 1, "--workers", 1)
    again = arbiter(*shlex.split(result["faults"][0]["examples"][0]["reproduce"])[1:])
    assert "KeyError: 'mine'" in again.stdout, again.stderr


def test_csv_keeps_a_name_from_being_a_formula():
    names = ["@SUM(A1)", '+1,"2"']
    bots = [word for name in names for word in ("--bot", f"{name}=random")]
    run = arbiter("tournament", *bots, "--matches", 2, "--workers", 1, "--format", "csv")
    rows = csv.DictReader(io.StringIO(run.stdout))
    assert [(row["name"], row["wins"]) for row in rows] == [(f"'{name}", "1") for name in names]


def test_a_terminal_gets_live_standings_and_standard_output_only_the_result():
    ours, theirs = pty.openpty()
    line = [*ARBITER, "tournament", *HOUSE, "--matches", "500", "--format", "json", "--workers", "1"]
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as run:
        os.close(theirs)
        screen = b""
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                screen += chunk
        assert json.load(run.stdout)["matches"] == 500
    assert b"of 500 matches" in screen and b"strategist" in screen


def test_metrics_count_up_during_a_run():
    with running(*HOUSE, "--matches", 1_000_000, "--workers", 1, "--metrics", "127.0.0.1:0") as run:
        url = run.stderr.readline().split()[-1]
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def scrape():
            families = text_string_to_metric_families(opener.open(url).read().decode())
            values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
            return values["arbiter_matches_finished_total", "color-clash"] > 100 and values

        values = wait_for(scrape)
    assert values["arbiter_actions_total", "color-clash"] > 1000
    assert values["arbiter_tournament_wins_total", "strategist"] > 10
    assert values[("arbiter_tournament_expected_matches",)] == 1_000_000


def test_a_taken_metrics_port_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = arbiter("tournament", *HOUSE, "--metrics", f"127.0.0.1:{taken.getsockname()[1]}")
    assert run.returncode == 1 and "cannot serve metrics" in run.stderr and "Traceback" not in run.stderr


def test_a_plain_run_imports_no_server():
    heavy = ("grpc", "google.protobuf", "networkx", "jinja2", "numpy", "rich", "asyncio", "ssl")
    code = f"import sys, arbiter.cli.tournament.command; print([m for m in {heavy} if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def error_of(*arguments):
    run = CliRunner().invoke(command, list(map(str, arguments)))
    assert run.exit_code != 0
    return run.output + str(run.exception)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--bot", "random"], "at least two bots"),
        (
            ["--bot", "random", "--bot", "strategst"],
            "no bot 'strategst'. Give a house bot (random, strategist",
        ),
        (["--bot", "random", "--bot", "absent.py"], "no bot file absent.py"),
        (["--bot", "random", "--bot", "absent:Bot"], "no module absent"),
        (["--bot", "random", "--bot", "./absent --fast"], "./absent is missing or is not executable"),
        (["--bot", "random", "--bot", "sh 'open"], "cannot read the command"),
        ([*HOUSE, "--matches", 0], "at least 1"),
        ([*HOUSE, "--set", "hands_to_win=2"], "1, 3 or 5"),
        ([*HOUSE, "--set", "hands"], "KEY=VALUE"),
        ([*HOUSE, "--bot", "random", "--game", "clash", "--seats", 3], "clash takes 2 seats"),
        ([*HOUSE, "--decision-time", "nan"], "number of seconds"),
        ([*HOUSE, "--seed", ""], "printable characters"),
        ([*HOUSE, "--metrics", "9100"], "HOST:PORT"),
        ([*HOUSE, "--deal", "abc"], "64 hex digits"),
        ([*HOUSE, "--bot", "sh bot", "--dask", "127.0.0.1:1"], "not commands"),
        (["--record", "t1m1"], "--out"),
    ],
)
def test_bad_options_are_refused_with_their_cause(arguments, cause):
    assert cause in error_of(*arguments)


def test_a_file_gives_the_same_tournament_as_options_which_override_it(tmp_path):
    (tmp_path / "league").mkdir()
    bot = write_bot(tmp_path / "league/mine.py", "assert view.hands_to_win == 3")
    (tmp_path / "league/cup.toml").write_text(
        'bots = ["My bot = mine.py", "random", "strategist"]\r\nsystem = "Swiss"\r\nmatches = 99\r\n'
        'seed = 7\r\ndecision-time = 20\r\nout = "cup"\r\nworkers = 1\r\n[settings]\r\nhands_to_win = 3\r\n',
        encoding="utf-16",
    )
    result = result_of("league/cup.toml", "--matches", 3, cwd=tmp_path)
    options = "--system", "swiss", "--matches", 3, "--seed", 7, "--workers", 1, "--set", "hands_to_win=3"
    assert result == result_of("--bot", f"My bot = league/{bot}", *HOUSE, *options, cwd=tmp_path)
    assert result == json.loads((tmp_path / "league/cup/result.json").read_text())
    assert not result["faults"] and "buchholz" in row_of(result, "My bot")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mathces = 3", "no key 'mathces'; did you mean matches?"),
        ("matches = 2.5", "matches: '2.5' is not a valid integer"),
        ("matches = true", "not a valid integer"),
        ("bots = 'random'", "must be a list"),
        ("bots = [{name = 'a'}]", "not expected"),
        ("sprt = [1]", "sprt: "),
        ("game = 'chess'", "color-clash"),
        ("settings = 3", "must be a table"),
        ("decision_time = 1\ndecision-time = 2", "given twice"),
        ("\nseed = oops", "line 2"),
        ('seed = "a\\u0007"', "seed: it holds a control character, U+0007"),
        ('bots = ["a\\u202e=random", "random"]', "bots: a bot's name holds a control character, U+202E"),
        ("bots = ['random', 'strategst']", "bots: there is no bot 'strategst'"),
        *(
            (f"bots = ['random', 'random']\n{key} = {value}", f"{key}: {cause}")
            for key, value, cause in [
                ("matches", 0, "matches must be at least 1"),
                ("seats", 9, "seats runs from 2 to 4"),
                ("decision-time", 0, "the decision time runs from"),
                ("sprt", [5, 0], "the sequential test needs"),
                ("settings", "{hands_to_win = 2}", ""),
                ("metrics", 9100, ""),
            ]
        ),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_cause(tmp_path, text, cause):
    (tmp_path / "cup.toml").write_text(text)
    error = error_of(tmp_path / "cup.toml")
    assert "cup.toml: " in error and cause in error


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("matches =\xa02", "a no-break space"),
        ("seed = \u201ca\u201d", "a curly quote"),
        ("matches = 2\rseats = 2", "a carriage return"),
    ],
)
def test_a_character_that_only_looks_right_in_a_file_is_named(tmp_path, line, cause):
    (tmp_path / "cup.toml").write_bytes(f"workers = 1\r\n{line}\r\n".encode())
    assert f"that is {cause}" in error_of(tmp_path / "cup.toml")


def test_dots_in_a_files_comments_and_strings_are_not_nesting(tmp_path):
    dotted = ".".join("abcdefghijklmnopqrstuvwxyz")
    (tmp_path / "cup.toml").write_text(f'# {dotted}\nseed = "{dotted}"\nmatches = 2\nworkers = 1')
    assert result_of(tmp_path / "cup.toml", *HOUSE)["seed"] == dotted


def test_a_quoted_number_in_a_files_settings_is_read_as_if_typed(tmp_path):
    (tmp_path / "cup.toml").write_text('[settings]\nhands_to_win = "3"\n')
    options = *HOUSE, "--matches", 2, "--seed", "a", "--workers", 1
    assert result_of(tmp_path / "cup.toml", *options) == result_of("--set", "hands_to_win=3", *options)
