import numpy as np
import pytest

from arbiter.bots.answers import action_of
from arbiter.core.refusal import Refusal
from arbiter.games.clash import CLASH, Deck, DeckCard, Traits
from arbiter.games.color_clash import COLOR_CLASH, Card, Move


@pytest.mark.parametrize("answer", [65, 65.0, np.int64(65), np.array(65), np.array([Move.DRAW])[0]])
def test_a_value_that_equals_a_move_is_that_move(answer):
    assert action_of(answer, None, COLOR_CLASH) is Move.DRAW


@pytest.mark.parametrize("answer", [None, "draw", 0, 65.5, True, Card.EMBER_1, [Move.DRAW], np.array([1, 2])])
def test_a_value_that_is_no_move_is_refused_even_if_it_has_a_moves_number(answer):
    with pytest.raises(Refusal, match="Color Clash takes a Move"):
        action_of(answer, None, COLOR_CLASH)


def test_a_deck_may_hold_values_that_equal_ids_levels_and_ranks():
    answer = Deck([DeckCard(np.str_("a"), np.int64(3), Traits(atk=2.0)), ("b", 0, (0,) * 6)])
    assert repr(action_of(answer, None, CLASH)) == repr(Deck([DeckCard("a", 3, Traits(atk=2)), "b"]))
    with pytest.raises(Refusal, match="an int level"):
        action_of(Deck([DeckCard("a", 1.5)]), None, CLASH)
