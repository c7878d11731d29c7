from statistics import fmean

import pytest

from arbiter.core.randomness import Rng
from arbiter.games.color_clash.codes import CARDS
from arbiter.games.color_clash.lookahead.simulation import shuffle_draw_pile
from tests.games.color_clash.positions import start


def test_a_fresh_shuffle_is_even_and_leaves_the_cards_under_the_pile():
    table = next(table for n in range(99) if (table := start(str(n)).position).cards_under_pile == 2)
    under, rng, places = table.draw_pile[-2:], Rng(b"shuffle"), []
    assert [CARDS[card].number for card in under] == [None, None]
    for _ in range(600):
        table.draw_pile = [1, 2, 3, *under]
        shuffle_draw_pile(table, rng)
        assert table.draw_pile[3:] == under
        places.append(table.draw_pile.index(1))
    assert [fmean(place == n for place in places) for n in range(3)] == pytest.approx([1 / 3] * 3, abs=0.06)
