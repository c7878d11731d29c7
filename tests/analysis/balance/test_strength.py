from arbiter.analysis.balance.strength import Strengths, Subject
from arbiter.games.clash import CLASH
from arbiter.games.clash.decks.cards import dump_card
from arbiter.games.clash.decks.catalog import built_in_catalog


def twins(**factors):
    """Twelve copies of one card, but that some have their HP and ATK scaled."""
    card = dump_card(built_in_catalog()["kiln-hound"]) | {"affinity": "none"}
    return [
        card
        | {"id": id, "name": id}
        | {stat: round(card[stat] * factors.get(id, 1)) for stat in ("hp", "raw_atk")}
        for id in "abcdefghijkl"
    ]


def strengths(cards, key=b"seed"):
    return Strengths(CLASH.load_settings({"catalog": cards}), 2, key, lambda jobs: [job() for job in jobs])


def test_a_planted_strong_card_comes_first_and_a_weak_one_last_and_their_twins_are_level():
    found = {
        each.id: value
        for each, value in strengths(twins(c=1.3, h=0.75)).estimates().items()
        if each.kind == "card"
    }
    strong, weak = found.pop("c"), found.pop("h")
    assert strong.elo - strong.margin > max(each.elo for each in found.values())
    assert weak.elo + weak.margin < min(each.elo for each in found.values())
    # Twins still differ a little, since a card's id breaks ties in initiative.
    assert max(abs(each.elo) for each in found.values()) < min(strong.elo, -weak.elo) / 2


def test_only_the_patched_card_changes_beyond_noise():
    changes = strengths(twins(c=1.3)).changes_from(strengths(twins()))
    assert [
        subject for subject, change in changes.items() if change.beyond_noise and subject.kind == "card"
    ] == [Subject("card", "c")]
