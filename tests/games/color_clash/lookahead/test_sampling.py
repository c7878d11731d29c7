import pickle
from collections import Counter
from random import Random

import pytest

from arbiter.core.game import SPECTATOR
from arbiter.core.log import log_of
from arbiter.games.color_clash.codes import CARDS, DECK
from arbiter.match.act import Act
from arbiter.match.inputs import Leave
from arbiter_client import Rng, new_state
from arbiter_client.color_clash import Dealt, Drew, Left, Move, Opened, PenaltyTaken, Played, Reshuffled
from tests.games.color_clash.positions import start


def hands(state):
    return [hand.cards() for hand in state.position.hands]


def rough_play(seats, hands_to_win=1, leaves=()):
    """Gives the referee at each decision of a match with many draws, so that the pile runs out often."""
    referee, rng = start(f"rough {seats}", seats, hands_to_win), Rng(b"rough")
    while referee.to_act and referee.decision < 600:
        yield referee
        (seat,), legal = referee.to_act, referee.position.legal_moves()
        action = Act(
            seat, referee.decision, legal[-1] if rng.below(5) < 2 else rng.choice(legal[:-1] or legal)
        )
        referee.play([Leave(seat) if referee.decision in leaves else action])


def assert_fits(state, view):
    table = state.position
    assert state.view(view.seat) == view
    assert (
        sorted([*(card for hand in hands(state) for card in hand), *table.draw_pile, *table.discards]) == DECK
    )


def assert_could_have_happened(state):
    """Every seat's history shows its own cards, so between them they follow each card through the hand."""
    histories = [state.view(seat).history for seat in range(state.position.seats)]
    opening = max(place for place, event in enumerate(histories[0]) if isinstance(event, Dealt))
    pile, discards, held = Counter(DECK), [], [Counter() for _ in histories]

    def move(card, source):
        assert source[card] > 0
        source[card] -= 1

    def draw(seat, cards):
        for card in cards:
            if not pile.total():
                pile.update(discards[:-1])
                del discards[:-1]
            move(card, pile)
            held[seat][card] += 1

    for forms in list(zip(*histories, strict=True))[opening:]:
        match forms[getattr(forms[0], "seat", 0)]:
            case Dealt(seats):
                for seat in seats:
                    draw(seat, forms[seat].cards)
            case Opened(card):
                move(card, pile)
                discards.append(card)
            case Played(seat, card):
                move(card, held[seat])
                discards.append(card)
            case Drew(seat, 1, card):
                draw(seat, [card])
            case PenaltyTaken(seat, _, cards):
                draw(seat, cards)
            case Left(seat):
                pile.update(held[seat])
                held[seat].clear()
    assert (held, pile, discards) == (
        [Counter(hand) for hand in hands(state)],
        Counter(state.position.draw_pile),
        state.position.discards,
    )


@pytest.mark.parametrize(
    ("seats", "hands_to_win", "leaves"),
    [(2, 3, ()), (3, 1, (150,)), (5, 3, (9, 200)), (10, 1, (30, 99, 101))],
)
def test_a_sample_could_have_happened_through_reshuffles_and_departures(seats, hands_to_win, leaves):
    rng = Rng(b"samples")
    for referee in rough_play(seats, hands_to_win, leaves):
        if referee.decision % 23 == 1:
            view, real = referee.bot_view(referee.decision % seats), referee.position
            state = view.sample(rng)
            assert_fits(state, view)
            assert_could_have_happened(state)
            assert list(state.view(view.seat).history) == list(view.history)
            assert (state.position.actions, state.position.starter) == (real.actions, real.starter)
    assert any(isinstance(event, Reshuffled) for event in referee.events)


def test_a_samples_own_views_can_be_sampled():
    rng = Rng(b"nested")
    state = new_state("color-clash", seats=10, seed="nested")
    while not state.is_over:
        view = state.view(state.turn)
        state = view.sample(rng)
        assert_fits(state, view)
        assert_could_have_happened(state)
        state.play_out("random", max_moves=15)
    assert state.view(0).sample(rng).winner == state.winner


def test_a_card_that_another_seat_has_just_drawn_is_in_its_hand():
    state, rng = new_state("color-clash", seed="drawn"), Rng(b"drawn")
    state.apply(Move.DRAW)
    drawn = [state.view(1).sample(rng).view(0) for _ in range(30)]
    assert all(view.drawn_card in view.hand for view in drawn)
    assert len({view.drawn_card for view in drawn}) > 10


def test_with_no_history_the_view_alone_is_fitted():
    for referee in rough_play(4, leaves=(50,)):
        if referee.decision % 10 == 0:
            view = referee.position.view(referee.to_act[0])
            assert_fits(view.sample(Rng(b"bare")), view)
    watching = referee.position.view(SPECTATOR)
    assert watching.sample(Rng(b"bare")).position.view(SPECTATOR) == watching


def test_unseen_cards_are_drawn_evenly_whatever_the_other_seats_chose():
    state, rng, samples = new_state("color-clash", seats=3, seed="even"), Rng(b"even"), 2000
    state.play_out("random", max_moves=9)
    while state.turn != 0 or not any(isinstance(event, Drew) for event in state.position.events):
        state.apply(state.legal_moves[-1])
    view = state.view(0)
    unseen = Counter(DECK) - Counter(view.hand) - Counter(state.position.discards)
    held = Counter(card for _ in range(samples) for card in hands(view.sample(rng))[1])
    expected = {card: copies * held.total() / unseen.total() for card, copies in unseen.items()}
    assert held.keys() == unseen.keys()
    # Chi-square on about 55 degrees of freedom is over 93 one time in a thousand.
    assert sum((held[card] - mean) ** 2 / mean for card, mean in expected.items()) < 93


def test_the_piles_last_card_is_a_number_as_seldom_as_in_real_deals():
    """The opening puts only cards that are not numbers under the pile, so 46% of the time, not 68%."""
    states, rng = [new_state("color-clash", seed=number) for number in range(600)], Rng(b"under")
    for dealt in states, [state.view(0).sample(rng) for state in states]:
        numbers = sum(CARDS[state.position.draw_pile[-1]].number is not None for state in dealt)
        assert numbers / len(dealt) == pytest.approx(0.46, abs=0.06)


def test_a_sample_and_its_future_depend_on_the_view_and_the_rng_alone():
    real = new_state("color-clash", seats=10, seed="secret", settings={"hands_to_win": 3})
    real.play_out("random", max_moves=20)
    lookalike = real.view(0).sample(Rng(b"other cards"))
    assert hands(lookalike) != hands(real)

    def future(view, key):
        state = view.sample(Rng(key))
        state.play_out("random")
        return log_of(state.position.events)

    shipped = pickle.loads(pickle.dumps(real.view(0)))
    assert future(real.view(0), b"a") == future(lookalike.view(0), b"a") == future(shipped, b"a")
    assert future(real.view(0), b"a") != future(real.view(0), b"b")
    assert (
        hands(shipped.sample(Random(1)))
        == hands(shipped.sample(Random(1)))
        != hands(shipped.sample(Random(2)))
    )
