from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

from arbiter.core.log import log_of
from arbiter.games.color_clash.codes import CARDS
from arbiter_client import ArbiterError, Rng, new_state
from arbiter_client.color_clash import Card, Move, Reshuffled
from tests.games.color_clash.lookahead.test_sampling import (
    assert_could_have_happened,
    assert_fits,
    hands,
    rough_play,
)

MATCHES = [(2, 3, ()), (3, 1, (150,)), (5, 3, (9, 200)), (10, 1, (30, 99, 101))]


def pile(position):
    return [CARDS[card] for card in position.draw_pile]


@pytest.mark.parametrize(("seats", "hands_to_win", "leaves"), MATCHES)
def test_the_true_cards_are_a_guess_that_is_never_refused(seats, hands_to_win, leaves):
    for referee in rough_play(seats, hands_to_win, leaves):
        if referee.decision % 31 == 1:
            view, real = referee.bot_view(referee.decision % seats), referee.position
            truth = [hand.cards() for hand in real.hands]
            state = view.sample(Rng(b"true"), hands=dict(enumerate(truth)), draw_pile=pile(real))
            assert (hands(state), pile(state.position)) == (truth, pile(real))
            assert_fits(state, view)
            assert_could_have_happened(state)
            hidden = [card for seat, hand in enumerate(truth) if seat != view.seat for card in hand]
            assert view.unseen_cards == sorted(hidden + pile(real))


@pytest.mark.parametrize(("seats", "hands_to_win", "leaves"), MATCHES)
def test_a_wild_guess_is_refused_or_could_have_happened(seats, hands_to_win, leaves):
    rng, taken = Rng(b"wild"), 0
    for referee in rough_play(seats, hands_to_win, leaves):
        if referee.decision % 41 == 1:
            view = referee.bot_view(referee.to_act[0])
            unseen, seat = view.unseen_cards, view.next_seat
            rng.shuffle(unseen)
            guess = unseen[: min(2, view.hand_sizes[seat])]
            with suppress(ArbiterError):
                state = view.sample(rng, hands={seat: guess})
                assert Counter(guess) <= Counter(hands(state)[seat])
                assert_fits(state, view)
                assert_could_have_happened(state)
                taken += 1
            assert_could_have_happened(view.sample(rng))
    assert taken


def test_what_a_guess_leaves_out_is_sampled():
    view, rng = new_state("color-clash", seed="part").view(0), Rng(b"part")
    states = [view.sample(rng, hands={1: [Card.STORM]}, draw_pile=[Card.PRISM]) for _ in range(10)]
    assert all(Card.STORM in state.view(1).hand for state in states)
    assert len({tuple(state.view(1).hand) for state in states}) == 10
    states[0].apply(Move.DRAW)
    assert states[0].view(0).drawn_card is Card.PRISM


def test_a_guess_may_come_from_numpy_and_needs_no_history():
    view = new_state("color-clash", seed="numpy").position.view(0)
    guess = np.random.default_rng(1).choice(view.unseen_cards, 7, replace=False)
    state = view.sample(Rng(b""), hands={np.int64(1): guess})
    assert state.view(1).hand == sorted(guess)
    assert_fits(state, view)


def test_a_guess_tells_nothing_of_the_real_cards():
    real = new_state("color-clash", seed="secret")
    lookalike = real.view(0).sample(Rng(b"other cards"))
    states = [each.view(0).sample(Rng(b""), hands={1: real.view(1).hand[:3]}) for each in (real, lookalike)]
    assert len({(state.play_out("random"), *log_of(state.position.events)) for state in states}) == 1


def test_a_guess_that_contradicts_the_view_is_refused_with_the_cause():
    view = new_state("color-clash", seed="refused").view(0)
    lacked = next(card for card in Card if card not in view.hand)
    top = [view.top] * view.top.copies
    for cause, guess in {
        "more than the 7 cards": {"hands": {1: view.unseen_cards[:8]}},
        "more than the 97 cards": {"draw_pile": iter(lambda: Card.STORM, None)},
        f"{len(top)} of {view.top}, .* leaves {len(top) - 1} unseen": {"hands": {1: top}},
        "5 of storm": {"hands": {1: [Card.STORM] * 3}, "draw_pile": [Card.STORM] * 2},
        f"your own seat a {lacked}": {"hands": {0: [lacked]}},
        "no seat 2": {"hands": {2: []}},
        "no seat -1": {"hands": {-1: []}},
        "not a Card": {"hands": {1: [Move.EMBER_1]}},
        "59, which is not a Card": {"draw_pile": [59]},
        "a list of Cards": {"hands": {1: Card.STORM}},
        "by seat": {"hands": [[], [Card.STORM]]},
    }.items():
        with pytest.raises(ArbiterError, match=cause):
            view.sample(Rng(b""), **guess)


def test_just_after_a_reshuffle_a_card_of_the_new_pile_cannot_be_in_a_hand_that_has_not_drawn():
    referee = next(r for r in rough_play(3) if any(isinstance(event, Reshuffled) for event in r.events))
    view = referee.bot_view(
        next(e.seat for e in reversed(referee.events) if hasattr(e, "cards") or hasattr(e, "card"))
    )
    held = {card for hand in referee.position.hands for card in hand.cards()}
    discarded = next(card for card in pile(referee.position) if card not in held)
    assert discarded in view.unseen_cards
    with pytest.raises(ArbiterError, match="reshuffle"):
        view.sample(Rng(b""), hands={(view.seat + 1) % 3: [discarded]})
