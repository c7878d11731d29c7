import pytest

from arbiter.games.clash.combat.events import Collapse, Heal, Hit
from arbiter.games.clash.combat.links import effect_of, links_of
from tests.games.clash.battles import fight, line_up, linked

REAPER = "reaper mov=99"


def links(text):
    return [(link.affinity, link.tier) for link in links_of(line_up(text))]


def hits_by(card_id, battle):
    return [hit for hit in battle.all(Hit) if hit.attacker.card_id == card_id]


def changes(b):
    """Side B's link lines, once its cards of 1 HP have begun to fall."""
    battle = fight(REAPER, b)
    return [line for line in battle.log[battle.log.index("round 1") :] if line.startswith("link")]


@pytest.mark.parametrize(("count", "tier"), [(2, 1), (3, 2), (4, 2), (5, 3)])
def test_a_links_tier_follows_its_size(count, tier):
    assert links(linked("fire", count)) == [("fire", tier)]


def test_another_affinity_splits_a_run():
    assert links("a fire, b fire, c water, d fire, e fire") == [("fire", 1), ("fire", 1)]


def test_lone_cards_and_cards_of_no_affinity_never_link():
    assert links("a fire, b none, c none, d fire") == []


@pytest.mark.parametrize(
    ("count", "bursts"),
    [(1, [0, 0, 0, 0, 0, 0]), (2, [0, 0, 1, 0, 0, 1]), (3, [0, 1, 0, 1, 0, 1]), (5, [0, 2, 0, 2, 0, 2])],
)
def test_fire_bursts_on_a_cadence(count, bursts):
    hits = hits_by("fire0", fight(linked("fire", count), "x"))[:6]
    assert [(hit.burst, hit.damage) for hit in hits] == [(burst, 10 + burst) for burst in bursts]


def test_dodged_swings_count_toward_a_burst():
    swings = fight(linked("fire", 3), "x dodge=10").lines("hit A:fire0", "dodge A:fire0")
    assert any(line.startswith("dodge") for line in swings)
    for number, line in enumerate(swings, 1):
        assert line.startswith("dodge") or f"burst {1 - number % 2}" in line


def test_swings_from_before_the_link_count_toward_a_burst():
    battle = fight("left fire, wedge hp=15, right fire", "x mov=0")
    assert battle.round(2).lines("link") == ["link A fire activated 1"]
    assert [hit.burst for hit in hits_by("left", battle)[:3]] == [0, 0, 1]


def test_idling_does_not_count_toward_a_burst():
    battle = fight("late fire range=0, dies fire hp=5, b fire, c fire", "x mov=0, y mov=0 atk=1")
    assert battle.round(1).lines("idle") == ["idle A:late"]
    assert [hit.burst for hit in hits_by("late", battle)[:2]] == [0, 1]


@pytest.mark.parametrize(("count", "pierce"), [(1, 0), (2, 1), (3, 3), (5, 5)])
def test_water_pierces_armor(count, pierce):
    hit = fight(linked("water", count, "mov=99"), "x armor=99").all(Hit)[0]
    assert (hit.pierce, hit.absorbed, hit.damage) == (pierce, 10 - pierce, pierce)


def test_water_pierces_no_more_than_the_hit_and_earth_cannot_soak_that():
    hit = fight(linked("water", 5, "mov=99 atk=2"), linked("earth", 5)).all(Hit)[0]
    assert (hit.hit, hit.pierce, hit.soak, hit.damage) == (4, 4, 0, 4)


@pytest.mark.parametrize(("count", "soaks"), [(1, [0, 0]), (2, [0, 1]), (3, [1, 1]), (5, [2, 2])])
def test_earth_soaks_in_odd_and_even_rounds(count, soaks):
    hits = hits_by("x", fight("x", linked("earth", count)))[:2]
    assert [(hit.soak, hit.damage) for hit in hits] == [(soak, 10 - soak) for soak in soaks]


def test_earth_leaves_at_least_one_and_a_burst_comes_after_the_soak():
    hits = hits_by("fire0", fight(linked("fire", 5, "atk=4"), linked("earth", 5)))[:2]
    assert [(hit.hit, hit.soak, hit.burst, hit.damage) for hit in hits] == [(2, 1, 0, 1), (2, 1, 2, 3)]


@pytest.mark.parametrize(("count", "own", "rate"), [(2, 0, 0.07), (3, 4, 0.19), (5, 0, 0.25), (5, 10, 0.25)])
def test_air_adds_dodge_to_at_most_25(count, own, rate):
    air = linked("air", count, f"dodge={own} atk=1")
    battles = [fight(linked("none", 5, "atk=1"), air, str(seed)) for seed in range(5)]
    dodges = sum(len(battle.lines("dodge A")) for battle in battles)
    assert dodges / (5 * 500) == pytest.approx(rate, abs=0.015)


@pytest.mark.parametrize(("count", "amount"), [(2, 1), (3, 2), (5, 3)])
def test_nature_heals_at_the_start_of_even_rounds(count, amount):
    battle = fight("x", linked("nature", count, "hp=99"))
    assert battle.round(1).all(Heal) == battle.round(3).all(Heal) == []
    heal = battle.round(2).events[0]
    assert (heal.amount, heal.hp) == (amount, 89 + amount)


def test_healing_stops_at_full_hp_and_nothing_is_logged_for_none():
    assert fight("x atk=1", linked("nature", 5, "hp=50")).round(2).lines("heal") == ["heal B:nature2 1 hp 50"]


def test_a_link_is_activated_when_the_card_between_falls():
    assert changes("a air, dies hp=1, b air") == ["link B air activated 1"]


def test_links_that_merge_are_upgraded():
    assert changes("a fire, b fire, dies hp=1, c fire, d fire") == ["link B fire upgraded 2"]


def test_a_link_is_downgraded_and_then_broken_as_its_cards_fall():
    assert changes("a fire, b fire hp=1, c fire hp=1") == ["link B fire downgraded 1", "link B fire broken 0"]


def test_a_link_that_shrinks_within_its_tier_shows_only_in_the_collapse():
    four = "a fire, b fire, dies fire hp=1, c fire"
    assert changes(four) == []
    assert fight(REAPER, four).all(Collapse)[0].links == (("fire", 2, ("a", "b", "c")),)


def test_a_broken_link_loses_its_effect_at_once():
    battle = fight(REAPER, "a water, dies water hp=1")
    assert {hit.pierce for hit in hits_by("a", battle)} == {0}


@pytest.mark.parametrize(
    ("affinity", "count", "effect"),
    [
        ("fire", 2, "+1 damage on every 3rd swing"),
        ("fire", 5, "+2 damage on every 2nd swing"),
        ("water", 3, "up to 3 of each hit goes straight to HP"),
        ("earth", 2, "soaks 1 of each hit in even rounds"),
        ("earth", 5, "soaks 2 of each hit"),
        ("air", 3, "+15% dodge, to at most 25%"),
        ("nature", 5, "heals 3 HP at the start of even rounds"),
    ],
)
def test_a_link_says_what_it_does(affinity, count, effect):
    assert effect_of(*links_of(line_up(linked(affinity, count)))) == effect
