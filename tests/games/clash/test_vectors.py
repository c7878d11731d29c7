import json
from pathlib import Path

import pytest

from arbiter.core.log import digest_of, log_of
from arbiter.core.randomness import seed_from_text
from arbiter.games.clash.combat.battle import DODGE_CONSTANTS, Battle
from arbiter.games.clash.combat.fighter import Fighter
from arbiter.games.clash.combat.row import CollapseTiming
from arbiter.games.clash.decks.cards import Traits, load_card

VECTORS = Path(__file__).parents[2] / "vectors"
BATTLES = [json.loads(line) for line in (VECTORS / "clash.jsonl").read_text().splitlines()]
ROUND_END_BATTLES = [
    json.loads(line) for line in (VECTORS / "clash-round-end.jsonl").read_text().splitlines()
]
PARTS = [json.loads(line) for line in (VECTORS / "parts.jsonl").read_text().splitlines()]


def fighter_of(plain):
    base = {field: value for field, value in plain.items() if field not in ("level", "traits")}
    return Fighter(load_card(base), plain["level"], Traits(**plain["traits"]))


@pytest.mark.parametrize("vector", BATTLES + ROUND_END_BATTLES, ids=lambda vector: vector["seed"])
def test_a_battle_gives_the_vectors_log_and_the_same_winner_with_no_log(vector):
    collapse = CollapseTiming.ROUND_END if vector in ROUND_END_BATTLES else CollapseTiming.AT_ONCE
    battle = Battle([*map(fighter_of, vector["a"])], [*map(fighter_of, vector["b"])], collapse)
    seed, events = seed_from_text(vector["seed"]), []
    # Fought first with no log, so that anything left over from it would show in the digest.
    winner = battle.fight(seed)
    assert battle.fight(seed, events) == winner == events[-1].winner
    log = log_of(events)
    assert (len(log), digest_of(log)) == (vector["lines"], vector["digest"])
    assert battle.swings == 2 * sum(line.startswith(("hit ", "dodge ")) for line in log)


@pytest.mark.parametrize("vector", [part for part in PARTS if part["kind"] == "stats"])
def test_stats_are_the_vectors(vector):
    card = fighter_of(vector["card"])
    assert [card.hp, card.atk, card.armor, card.mov, card.spd, card.dodge] == [
        vector[stat] for stat in ("hp", "atk", "arm", "mov", "spd", "dodge")
    ]


def test_the_dodge_constants_are_the_vectors():
    [vector] = [part for part in PARTS if part["kind"] == "dodge_constants"]
    assert list(DODGE_CONSTANTS[1:]) == vector["values"]
