"""`arbiter battle`, `arbiter deck` and `arbiter cards`."""

import json
import os
import re
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest
from click.testing import CliRunner

from arbiter.cli import arbiter
from arbiter.cli.options.catalog import house_settings
from arbiter.core.refusal import Refusal
from arbiter.games.clash import CLASH
from arbiter.games.clash.combat.events import End, EndCause
from arbiter.games.clash.decks.cards import STAT_RANGES, dump_card
from arbiter.match.events import TimedOut
from arbiter.reports.clash.battle import battle_text
from tests.games.clash.battles import TIMING_DECIDES, card, fight, linked
from tests.games.clash.test_vectors import BATTLES, ROUND_END_BATTLES

DECKS = Path(__file__).parents[2] / "examples" / "decks"
WILDFIRE, RIVERBANK, HOMEMADE = DECKS / "wildfire.json", DECKS / "riverbank.csv", DECKS / "homemade.csv"


def run(*words, status=0, env=None):
    result = CliRunner().invoke(arbiter, [*map(str, words)], env=env, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def process(*words, **env):
    command = [sys.executable, "-m", "arbiter", *words]
    return subprocess.run(command, capture_output=True, env=os.environ | env, timeout=120)


def files_of(vector, folder):
    for side in "ab":
        (folder / f"{side}.json").write_text(json.dumps(vector[side]))
    return [folder / "a.json", folder / "b.json", "--seed", vector["seed"], "--format", "log"]


def test_the_log_format_prints_exactly_the_log_of_every_vector(tmp_path):
    for vector in BATTLES:
        assert sha256(run("battle", *files_of(vector, tmp_path)).stdout_bytes).hexdigest() == vector["digest"]


def test_the_collapse_option_gives_the_round_end_vectors(tmp_path):
    for vector in ROUND_END_BATTLES[::5]:
        log = run("battle", *files_of(vector, tmp_path), "--collapse", "round-end").stdout_bytes
        assert sha256(log).hexdigest() == vector["digest"]


@pytest.mark.parametrize("tool", [["odds", "--battles", 1], ["best-order", "--battles-per-order", 1]])
def test_the_deck_tools_fight_under_the_collapse_option(tmp_path, tool):
    for side, cards in zip("ab", TIMING_DECIDES, strict=True):
        (tmp_path / f"{side}.json").write_text(
            json.dumps([dump_card(card(each)) for each in cards.split(",")])
        )
    words = ["deck", *tool, tmp_path / "a.json", tmp_path / "b.json"]
    assert " scores 0.0%" in run(*words).stdout
    assert " scores 100.0%" in run(*words, "--collapse", "round-end").stdout


def test_the_rules_command_shows_both_tables():
    text = run("deck", "rules").stdout
    assert re.search(r"^water +\+1 +-1 +-2 +0 +\+2 +0$", text, re.MULTILINE)
    assert "air tier 2 (3 or 4 cards): +15% dodge" in text


def test_a_readable_battle_shows_levels_traits_and_initiative():
    text = run("battle", WILDFIRE, RIVERBANK).stdout
    assert re.search(r"tier \d, stage \d, level [1-9]\d*, traits: \w+ [1-5]", text)
    assert len(re.search(r"Round 1\n  Initiative: (.*)", text)[1].split(", ")) == 10


def test_a_real_process_prints_the_same_log_whatever_its_hash_seed(tmp_path):
    done = process("battle", *files_of(BATTLES[3], tmp_path), PYTHONHASHSEED="7")
    assert (sha256(done.stdout).hexdigest(), done.stderr) == (BATTLES[3]["digest"], b"")


def test_a_bad_file_is_one_line_and_no_traceback(tmp_path):
    (tmp_path / "deck.csv").write_text("id\nnobody\n")
    done = process("battle", tmp_path / "deck.csv", WILDFIRE)
    [line] = done.stderr.decode().splitlines()
    assert (done.returncode, done.stdout) == (1, b"")
    assert line.startswith(
        f"Error: {tmp_path / 'deck.csv'}, row 2, column id: 'nobody' is not in the catalog"
    )


def test_a_battle_with_no_seed_names_the_one_that_repeats_it():
    first = run("battle", WILDFIRE, HOMEMADE)
    seed = first.stderr.removeprefix("Seed: ").strip()
    assert run("battle", WILDFIRE, HOMEMADE, "--seed", seed).stdout == first.stdout
    log = run("battle", WILDFIRE, HOMEMADE, "--seed", seed, "--format", "log").stdout_bytes
    assert first.stdout.endswith(f"wins by elimination.\nDigest: {sha256(log).hexdigest()}\n")


def test_a_readable_battle_shows_each_hits_arithmetic():
    text = battle_text(fight("a fire raw_atk=1500 raw_spd=60", "b air armor=8 hp=30").events, ["ann", "bo"])
    assert "  A:a hits B:b for 17 (24 ATK +1 affinity -8 armor), leaving 13 HP\n" in text
    assert text.endswith("  B:b is defeated\n\nSide A (ann) wins by elimination.")


def test_the_terms_of_each_hit_add_up_to_its_damage():
    events = fight(linked("fire", 5, "atk=2 hp=30"), linked("earth", 3, "atk=4 armor=3 hp=9")).events
    sums = re.findall(r"for (\d+) \((.*)\)", battle_text(events).replace("to make 1", "floor"))
    assert {"floor", "burst", "armor"} <= {word for _, working in sums for word in working.split()}
    for damage, working in sums:
        assert sum(map(int, re.findall(r"[-+]?\d+", working))) == int(damage)


def test_a_forfeit_reads_alone_and_other_events_are_skipped():
    assert battle_text([TimedOut(0), End(None, EndCause.FORFEIT)]) == "A draw by forfeit."


@pytest.mark.parametrize("deck", [WILDFIRE, RIVERBANK])
def test_the_example_decks_are_legal(deck):
    assert run("deck", "check", deck).stdout.startswith(
        "The deck is legal.\nIt uses: cards at stage 3 1 of 2"
    )


def test_check_lists_every_fault_and_fails():
    caps = ["--max-total-tier", 3, "--max-stage3-cards", 0]
    assert run("deck", "check", WILDFIRE, *caps, status=1).stdout.splitlines()[1:3] == [
        "  its cards at stage 3 number 1, over the cap of 0",
        "  its tiers add up to 12, over the cap of 3",
    ]
    verdict = json.loads(run("deck", "check", HOMEMADE, "--format", "json", status=1).stdout)
    assert [fault.get("lane") for fault in verdict["faults"]] == [None, 0, 1, 2, None]


@pytest.mark.parametrize("output", ["text", "json"])
def test_faces_have_level_and_traits_worked_in_and_never_show_dodge(output):
    shown = run("deck", "faces", HOMEMADE, "--format", output).stdout
    assert "171" in shown
    assert "dodge" not in shown.lower()


def test_links_are_shown_with_their_effects():
    assert run("deck", "links", RIVERBANK).stdout.splitlines()[1] == (
        "earth tier 1 (loam-mole, sling-beetle): soaks 1 of each hit in even rounds"
    )


def test_the_odds_count_battles_that_can_be_watched():
    odds = json.loads(run("deck", "odds", WILDFIRE, WILDFIRE, "--battles", 9, "--format", "json").stdout)[
        "odds"
    ]
    ends = [run("battle", WILDFIRE, WILDFIRE, "--seed", f"odds/{n}").stdout for n in range(9)]
    assert 0 < odds["wins"] == sum("Side A wins" in text for text in ends) < 9


def test_the_best_order_does_better_than_a_poor_one(tmp_path):
    (tmp_path / "a.json").write_text('["soot-newt", "cinder-pup", "wick-moth"]')
    (tmp_path / "b.json").write_text('["cinder-pup", "wick-moth", "soot-newt"]')
    words = ["deck", "best-order", tmp_path / "a.json", tmp_path / "b.json", "--format", "json"]
    found = json.loads(run(*words).stdout)
    assert found["odds"]["scoreLow"] > found["givenOdds"]["scoreHigh"]


def test_an_exported_catalog_can_be_edited_and_used(tmp_path):
    own = tmp_path / "cards.csv"
    own.write_text(run("cards", "--format", "csv").stdout.replace("Kiln Hound", "[bold]Hound"))
    assert "[bold]Hound" in run("cards", "--catalog", own).stdout
    assert "A:[bold]Hound" in run("battle", WILDFIRE, RIVERBANK, env={"ARBITER_CATALOG": str(own)}).stdout
    assert CLASH.load_settings(house_settings(own)["clash"]).catalog["kiln-hound"].name == "[bold]Hound"


def test_a_server_refuses_a_catalog_with_no_standard_deck():
    assert house_settings(None) == {}
    with pytest.raises(Refusal, match=r"homemade\.csv: in the standard format, no deck is legal"):
        house_settings(HOMEMADE)


def test_a_file_may_hold_either_end_of_every_range(tmp_path):
    least = {"id": "0", "affinity": "none"} | {stat: low for stat, (low, _) in STAT_RANGES.items()}
    most = {"id": "-" * 64, "affinity": "air"} | {stat: high for stat, (_, high) in STAT_RANGES.items()}
    most |= {"level": 100, "traits": dict.fromkeys(["hp", "atk", "armor", "mov", "spd", "dodge"], 5)}
    log = run("battle", *files_of({"a": [least], "b": [most], "seed": ""}, tmp_path)).stdout.splitlines()
    assert log[:2] == [
        "card A:0 lane 2 none hp 1 atk 1 arm 0 mov 0 spd 0 rng 0",
        f"card B:{'-' * 64} lane 2 air hp 27997 atk 42000 arm 13999 mov 1400 spd 1400 rng 3",
    ]
    assert log[-3].endswith("absorbed 0 damage 42000 arm 0 hp 0") and log[-1] == "end B elimination"


def test_a_match_id_that_is_not_text_is_refused_before_any_call():
    assert "not valid UTF-8" in run("cards", "--match", "\udcff", status=2).stderr
