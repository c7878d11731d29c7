from arbiter.games.clash.combat.effects import AFFINITY_BONUSES, LINK_EFFECTS
from arbiter.games.clash.combat.events import Hit
from tests.games.clash.battles import fight


def test_each_cell_of_the_affinity_table_is_what_a_battle_adds():
    assert len(AFFINITY_BONUSES) == 36
    for (attacker, defender), bonus in AFFINITY_BONUSES.items():
        assert fight(f"a {attacker} mov=99", f"b {defender} hp=1").all(Hit)[0].affinity_bonus == bonus


def test_the_link_effects_are_the_rulebooks():
    table = {}
    for link in LINK_EFFECTS:
        table.setdefault(link.affinity, []).append((link.amount, link.every))
    assert table == {
        "fire": [(1, 3), (1, 2), (2, 2)],
        "nature": [(1, 2), (2, 2), (3, 2)],
        "air": [(7, 1), (15, 1), (25, 1)],
        "water": [(1, 1), (3, 1), (5, 1)],
        "earth": [(1, 2), (1, 1), (2, 1)],
    }
    assert {(link.tier, link.min_cards, link.max_cards) for link in LINK_EFFECTS} == {
        (1, 2, 2),
        (2, 3, 4),
        (3, 5, 5),
    }
