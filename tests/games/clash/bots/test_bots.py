from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arbiter.core.randomness import Rng
from arbiter.core.refusal import Refusal
from arbiter.games.clash import CLASH, Affinity, Catalog, ClashSettings, ClashView, Deck, Format
from arbiter.games.clash.bots import BOTS
from arbiter.games.clash.bots.search import SearchBot
from arbiter.games.clash.combat.line_up import field_deck
from arbiter.games.clash.combat.links import links_of
from arbiter.games.clash.combat.odds import Odds, Series
from arbiter.games.clash.decks.deck import faults_of
from tests.games.clash.battles import card

STANDARD = CLASH.load_settings({})


def deck_by(bot, key, terms=STANDARD):
    return bot.act(ClashView(terms.format, terms.catalog, rng=Rng(str(key).encode())))


def line_ups(name, count):
    return [field_deck(deck_by(BOTS[name].make(), f"{name}/{n}"), STANDARD.catalog) for n in range(count)]


cards = st.tuples(st.sampled_from(Affinity), st.integers(0, 5), st.sampled_from([1, 3, 3]))
formats = st.builds(Format, st.integers(0, 5), st.integers(0, 25), st.integers(0, 500), st.integers(0, 150))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(cards, min_size=4, max_size=9), formats)
def test_settings_are_accepted_exactly_when_a_legal_deck_exists_and_then_every_bot_fields_one(kinds, caps):
    catalog = Catalog(
        card(f"c{n} {a} tier={tier} stage={stage} hp=9") for n, (a, tier, stage) in enumerate(kinds)
    )
    decks = map(Deck, combinations([each.id for each in catalog], 5))
    if all(faults_of(deck, catalog, caps) for deck in decks):
        with pytest.raises(Refusal, match="no deck is legal"):
            ClashSettings(caps, catalog)
        return
    for bot in BOTS["random"].make(), BOTS["strategist"].make(), SearchBot(candidates=6):
        assert faults_of(deck_by(bot, kinds, ClashSettings(caps, catalog)), catalog, caps) == []


@pytest.mark.parametrize("bot", [BOTS["random"].make(), BOTS["strategist"].make(), SearchBot(candidates=6)])
def test_a_bots_deck_depends_only_on_its_view(bot):
    first = [deck_by(bot, key) for key in range(4)]
    assert [deck_by(bot, key) for key in range(4)] == first
    assert len(set(first)) > 1


def test_random_may_field_any_card():
    assert len({fighter.id for deck in line_ups("random", 300) for fighter in deck}) == len(STANDARD.catalog)


def test_the_strategist_links_every_card():
    for deck in line_ups("strategist", 100):
        assert sum(len(link.card_ids) for link in links_of(deck)) == 5


def test_the_strategist_beats_random():
    pairs = enumerate(zip(line_ups("strategist", 300), line_ups("random", 300), strict=True))
    odds = sum((Series(a, b, str(n), 1).fight() for n, (a, b) in pairs), Odds())
    assert odds.interval[0] > 0.6


def test_each_deck_of_the_search_beats_the_strategist():
    field = line_ups("strategist", 300)
    for deck in line_ups("search", 2):
        odds = sum((Series(deck, other, str(n), 1).fight() for n, other in enumerate(field)), Odds())
        assert odds.interval[0] > 0.5
