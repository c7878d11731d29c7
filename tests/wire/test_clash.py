import pytest
from google.protobuf.json_format import ParseDict

from arbiter.core.game import SPECTATOR
from arbiter.core.randomness import seed_from_text
from arbiter.core.refusal import General, Refusal
from arbiter.games.clash import CLASH, Catalog, ClashSettings, Deck, DeckCard, Format, Traits
from arbiter.games.clash.combat.battle import Battle
from arbiter.games.clash.combat.events import End, EndCause
from arbiter.games.clash.decks.reasons import ClashReason
from arbiter.v1 import clash_pb2, match_pb2
from arbiter.wire.clash.codec import CODEC
from tests.games.clash.battles import card
from tests.games.clash.test_vectors import BATTLES, fighter_of

HOUSE = CLASH.load_settings({})
DECK = Deck(
    [DeckCard("cinder-pup", 7, Traits(1, 0, 2, 0, 0, 1)), "kiln-hound", "puffball", "weir-eel", "tin-page"]
)


def sent(write, value, kind, *more):
    out = kind()
    write(value, out, *more)
    return kind.FromString(out.SerializeToString())


def asked(plain):
    return CODEC.read_settings(ParseDict(plain, clash_pb2.ClashSettings()), HOUSE)


def test_every_kind_of_event_comes_back_equal():
    events = [End(None, EndCause.FORFEIT)]
    for vector in BATTLES[::6]:
        battle = Battle([*map(fighter_of, vector["a"])], [*map(fighter_of, vector["b"])])
        battle.fight(seed_from_text(vector["seed"]), events)
    messages = [match_pb2.Event.FromString(CODEC.pack_event(event)) for event in events]
    # Traits and initiative are left out of equality.
    assert repr([CODEC.read_event(message) for message in messages]) == repr(events)
    kinds = {message.clash.WhichOneof("kind") for message in messages}
    assert kinds == set(clash_pb2.ClashEvent.DESCRIPTOR.fields_by_name)


@pytest.mark.parametrize("plain", [{}, {"end": {"cause": 99}}])
def test_an_event_from_a_later_version_is_skipped(plain):
    assert CODEC.read_event(ParseDict({"clash": plain}, match_pb2.Event())) is None


def test_views_come_back_equal_before_and_after_the_battle():
    position = CLASH.start(HOUSE, 2, bytes(32), [])
    views = [position.view(0), position.view(SPECTATOR)]
    position.play(0, DECK)
    position.play(1, Deck(reversed(DECK.cards)))
    views.append(position.view(0))
    messages = [match_pb2.MatchView.FromString(CODEC.pack_view(view)) for view in views]
    assert [CODEC.read_view(message) for message in messages] == views
    assert [len(message.clash.catalog) for message in messages] == [60, 0, 0]


def test_empty_settings_are_the_standard_format_with_the_servers_cards():
    assert asked({}) == HOUSE


def test_a_cap_of_zero_is_not_the_same_as_an_unset_one():
    assert asked({"format": {"name": "open", "maxStage3Cards": 0}}).format == Format(0, 25, 500, 150)


def test_a_matchs_settings_name_their_format_and_can_be_asked_for_again():
    message = sent(CODEC.write_settings, HOUSE, clash_pb2.ClashSettings, False)
    assert (message.format.name, len(message.catalog)) == ("standard", 0)
    assert CODEC.read_settings(message, HOUSE) == HOUSE


def test_a_records_settings_bring_their_own_cards():
    own = ClashSettings(Format(0, 0, 0, 0), Catalog(map(card, "abcde")))
    assert CODEC.read_settings(sent(CODEC.write_settings, own, clash_pb2.ClashSettings, True), None) == own


@pytest.mark.parametrize(
    "plain", [{"catalog": [{"id": "mine"}]}, {"format": {"name": "wild"}}, {"format": {"maxTotalTier": 26}}]
)
def test_a_caller_may_not_bring_cards_or_an_impossible_format(plain):
    with pytest.raises(Refusal) as refused:
        asked(plain)
    assert refused.value.reason is General.INVALID_SETTINGS


@pytest.mark.parametrize("deck", [DECK, Deck([]), Deck([DeckCard("?", 999)])])
def test_a_deck_comes_back_equal_whether_or_not_it_is_legal(deck):
    assert CODEC.read_action(sent(CODEC.write_action, deck, match_pb2.Action)) == deck


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        ("draw", General.INVALID_ACTION),
        (Deck([DeckCard("a", -1)]), ClashReason.INVALID_DECK),
        (Deck([DeckCard("a", 0, Traits(hp=2**70))]), ClashReason.INVALID_DECK),
        (Deck(["\ud800"]), ClashReason.INVALID_DECK),
    ],
)
def test_what_the_wire_cannot_carry_is_refused(action, reason):
    with pytest.raises(Refusal) as refused:
        CODEC.write_action(action, match_pb2.Action())
    assert refused.value.reason is reason


@pytest.mark.parametrize(
    ("plain", "reason"),
    [
        ({}, General.INVALID_ACTION),
        ({"move": "MOVE_DRAW"}, General.INVALID_ACTION),
        ({"deck": {"cards": [{}] * 101}}, ClashReason.INVALID_DECK),
    ],
)
def test_an_action_that_is_no_deck_is_refused(plain, reason):
    with pytest.raises(Refusal) as refused:
        CODEC.read_action(ParseDict(plain, match_pb2.Action()))
    assert refused.value.reason is reason
