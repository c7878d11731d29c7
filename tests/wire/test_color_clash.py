import pytest

from arbiter.core.game import SPECTATOR
from arbiter.core.randomness import Rng
from arbiter.core.refusal import General, Refusal
from arbiter.games.color_clash import Card, Color, Move, Settings, Shape, Symbol, events
from arbiter.games.color_clash.hand import hand_of
from arbiter.match.act import Act
from arbiter.match.events import MatchEvent
from arbiter.match.inputs import Leave
from arbiter.v1 import color_clash_pb2, match_pb2
from arbiter.wire.color_clash.codec import CODEC, describe_cards
from tests.games.color_clash.positions import deal, start


def sent(message):
    return type(message).FromString(message.SerializeToString())


def view_message(view):
    message = match_pb2.MatchView.FromString(CODEC.pack_view(view))
    if view.seat is not None:
        message.seat = view.seat
    return sent(message)


def event_message(event):
    return match_pb2.Event.FromString(CODEC.pack_event(event))


def steps(seed, seats, hands_to_win):
    """The referee after each input of a match with some idle draws, which seat 1 leaves."""
    referee, rng = start(seed, seats, hands_to_win), Rng(seed.encode())
    while referee.result is None:
        if len(referee.inputs) == 150:
            referee.play([Leave(1)])
        else:
            (seat,) = referee.to_act
            legal = referee.position.view(seat).legal_moves
            referee.play([Act(seat, referee.decision, legal[0] if rng.below(5) else legal[-1])])
        yield referee


@pytest.mark.parametrize(("seats", "hands_to_win"), [(2, 1), (2, 5), (3, 3), (10, 1)])
def test_every_view_of_a_match_comes_back_equal(seats, hands_to_win):
    for referee in steps("views", seats, hands_to_win):
        for seat in {SPECTATOR, 0, 1, *referee.to_act}:
            view = referee.position.view(seat)
            message = view_message(view)
            assert CODEC.read_view(message) == view
            assert message.color_clash.last_card_seats == view.last_card_seats


def test_a_view_is_the_message_that_protobuf_itself_would_build():
    table = deal(top="ember-4", hands=["ember-surge ember-1", "storm citrus-2 storm", "lagoon-3"])
    table.play("ember-surge")
    table.leave(2)
    assert view_message(table.position.view(1)).color_clash == color_clash_pb2.ColorClashView(
        hand=["CARD_CITRUS_2", "CARD_STORM", "CARD_STORM"],
        legal_moves=[*(f"MOVE_STORM_{color.name}" for color in Color), "MOVE_DRAW"],
        hand_sizes=[1, 3, 0],
        top="CARD_EMBER_SURGE",
        color="COLOR_EMBER",
        turn=1,
        penalty=2,
        penalty_from=0,
        draw_pile_size=106,
        discard_pile_size=2,
        hand_number=1,
        hands_to_win=1,
        last_card_seats=[0],
        left_seats=[2],
    )


def test_a_hand_of_nearly_the_whole_deck_comes_back_equal():
    table = deal(top="ember-4", hands=["ember-1", "ember-2"]).position
    table.hands[0], table.draw_pile = hand_of(table.hands[0].cards() + table.draw_pile), []
    assert len(table.view(0).hand) == 110
    assert CODEC.read_view(view_message(table.view(0))) == table.view(0)


def test_every_kind_of_event_comes_back_equal_each_time_it_is_sent():
    *_, referee = steps("events", 4, 5)
    game_events = [event for event in referee.events if not isinstance(event, MatchEvent)]
    seen = [event.seen_by(seat) for event in game_events for seat in (SPECTATOR, 0)]
    seen += [events.HandWon(0, True), events.Drew(3, 0, None), events.Reshuffled(9)]
    messages = [event_message(event) for event in seen * 2]
    assert [CODEC.read_event(message) for message in messages] == seen * 2
    kinds = {field.name for field in color_clash_pb2.ColorClashEvent.DESCRIPTOR.fields}
    assert {message.color_clash.WhichOneof("kind") for message in messages} == kinds


def test_an_event_is_read_with_cards_and_colors_rather_than_numbers():
    played = CODEC.read_event(event_message(events.Played(0, Card.PRISM, Color.LAGOON, True)))
    assert played.card is Card.PRISM and played.color is Color.LAGOON


def test_seat_0_is_written_out():
    assert event_message(events.Passed(0)).color_clash.passed.HasField("seat")


def test_a_whole_deal_cannot_be_written():
    with pytest.raises(AttributeError, match="whole_deal"):
        event_message(start("deal").events[1])


def test_an_unknown_kind_of_event_is_read_as_none():
    message = match_pb2.Event()
    message.color_clash.MergeFromString(b"\xfa\x07\x00")
    assert CODEC.read_event(message) is None


def test_every_move_comes_back_as_itself():
    for move in Move:
        message = match_pb2.Action()
        CODEC.write_action(move, message)
        assert CODEC.read_action(sent(message)) is move


@pytest.mark.parametrize("fields", [{}, {"move": 0}, {"move": 67}, {"move": -1}, {"deck": {}}], ids=str)
def test_an_unset_unknown_or_other_games_action_is_invalid(fields):
    with pytest.raises(Refusal) as caught:
        CODEC.read_action(match_pb2.Action(**fields))
    assert caught.value.reason is General.INVALID_ACTION


def test_a_card_is_not_sent_as_the_move_with_its_number():
    with pytest.raises(Refusal, match="takes a Move, not Card"):
        CODEC.write_action(Card.STORM, match_pb2.Action())


def test_settings_come_back_equal_and_0_means_1():
    message = color_clash_pb2.ColorClashSettings()
    assert CODEC.read_settings(message, Settings(5)) == Settings(1)
    CODEC.write_settings(Settings(3), message, whole=False)
    assert CODEC.read_settings(message, None) == Settings(3)
    with pytest.raises(Refusal, match="1, 3 or 5"):
        CODEC.read_settings(color_clash_pb2.ColorClashSettings(hands_to_win=2), None)


@pytest.mark.parametrize("enum", [Card, Move, Color, Shape, Symbol])
def test_an_enum_has_the_contracts_names_and_numbers(enum):
    prefix = enum.__name__.upper()
    ours = [(f"{prefix}_UNSPECIFIED", 0), *((f"{prefix}_{member.name}", member) for member in enum)]
    assert getattr(color_clash_pb2, enum.__name__).items() == ours


def test_cards_and_moves_are_described():
    described = describe_cards()
    assert sum(card.count for card in described.cards) == 112
    assert [move.move for move in described.moves] == list(Move)
    cards = {card.notation: (card.color, card.shape, card.symbol, card.count) for card in described.cards}
    assert cards["citrus-mirror"] == (Color.CITRUS, Shape.TRIANGLE, Symbol.MIRROR, 1)
    assert cards["storm"] == (0, 0, Symbol.STORM, 4)
    moves = {move.notation: (move.card, move.named_color) for move in described.moves}
    assert moves["prism lagoon"] == (Card.PRISM, Color.LAGOON)
    assert moves["ember-4"] == (Card.EMBER_4, 0)
    assert moves["draw"] == (0, 0)
