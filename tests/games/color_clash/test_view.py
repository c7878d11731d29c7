import pickle
from copy import deepcopy

from arbiter.core.game import SPECTATOR
from arbiter.games.color_clash import Card
from arbiter.games.color_clash.events import Dealt, Drew, PenaltyTaken
from tests.games.color_clash.positions import deal, start


def test_a_seat_sees_only_its_own_part_of_the_deal():
    referee = start("deal", seats=3)
    whole = referee.events[1]
    assert sorted(whole.seen_by(1).cards) == referee.position.view(1).hand
    assert whole.seen_by(SPECTATOR) == Dealt(seats=(0, 1, 2), cards=())


def test_only_the_seat_that_drew_sees_the_card():
    table = deal(top="ember-4", hands=["ember-1", "ember-2"], pile="storm")
    table.play("draw")
    (drew,) = table.position.events
    assert (drew.seen_by(0), drew.seen_by(1)) == (Drew(0, 1, Card.STORM), Drew(0, 1, None))
    assert [table.position.view(seat).drawn_card for seat in (0, 1, SPECTATOR)] == [Card.STORM, None, None]
    assert table.has_drawn


def test_the_others_see_only_how_many_cards_a_penalty_drew():
    table = deal(top="ember-4", hands=["ember-surge ember-1", "ember-2"], pile="storm prism")
    table.play("ember-surge", "draw")
    taken = table.position.events[-1]
    assert taken.seen_by(1) == PenaltyTaken(1, 2, (Card.STORM, Card.PRISM))
    assert taken.seen_by(0) == taken.seen_by(SPECTATOR) == PenaltyTaken(1, 2, ())


def test_two_tables_that_differ_only_in_hidden_cards_look_the_same():
    def seen(viewer, other_hand, pile):
        table = deal(top="ember-4", hands=["ember-surge ember-1 ember-2", other_hand], pile=pile)
        views = []
        for move in "ember-surge", "draw", "ember-1", "draw", "pass":
            table.play(move)
            views.append(table.position.view(viewer))
        return views, [event.seen_by(viewer) for event in table.position.events]

    one, other = ("storm", "prism ember-9 ember-8 orchid-1"), ("citrus-2", "lagoon-3 lagoon-4 lagoon-5 storm")
    assert seen(0, *one) == seen(0, *other)
    assert seen(SPECTATOR, *one) == seen(SPECTATOR, *other)
    assert seen(1, *one) != seen(1, *other)


def test_a_spectator_has_no_cards_and_no_moves_even_after_the_end():
    table = deal(top="ember-4", hands=["ember-1", "ember-2"])
    assert (table.seat, table.hand_sizes, table.legal_moves) == (None, [1, 1], [])
    table.play("ember-1")
    assert (table.position.view(SPECTATOR).hand, table.legal_moves) == ([], [])


def test_a_seat_with_one_card_is_marked():
    table = deal(top="ember-4", hands=["ember-1 ember-2", "citrus-1 citrus-2"])
    assert table.last_card_seats == []
    table.play("ember-1")
    assert table.last_card_seats == [0]
    assert table.position.events[-1].one_card_left


def test_changing_a_view_does_not_change_the_table():
    table = start("view").position
    before, view = repr(table.view(0)), table.view(0)
    for cards in view.hand, view.legal_moves, view.hand_sizes:
        cards.clear()
    assert repr(table.view(0)) == before != repr(view)


def test_a_bots_view_survives_pickling_with_its_history_and_randomness():
    view = start("view").bot_view(0)
    view.rng.below(10)
    copy = pickle.loads(pickle.dumps(view))
    assert (copy, copy.history, copy.rng.below(10**9)) == (view, view.history, view.rng.below(10**9))


def test_a_bot_can_look_ahead_on_copies_of_its_view():
    view = start("view").bot_view(0)
    ahead = deepcopy(view)
    ahead.hand.pop()
    further = deepcopy(ahead)
    assert further == ahead
    further.hand = further.hand[1:]
    assert (len(view.hand), ahead.hand, deepcopy(further).hand) == (7, view.hand[:6], view.hand[1:6])
