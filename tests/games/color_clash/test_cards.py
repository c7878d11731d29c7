from arbiter.games.color_clash import Card, Color, Move, Shape, Symbol
from arbiter.games.color_clash.codes import DECK


def test_the_deck_has_112_cards_in_deck_order():
    symbols = "0 1 1 2 2 3 3 4 4 5 5 6 6 7 7 8 8 9 9 freeze freeze flip flip surge surge mirror"
    colors = "ember", "lagoon", "citrus", "orchid"
    colored = [f"{color}-{symbol}" for color in colors for symbol in symbols.split()]
    assert [str(Card(card)) for card in DECK] == colored + ["prism"] * 4 + ["storm"] * 4
    assert len(DECK) == 112


def test_each_color_has_its_own_shape():
    assert [color.shape for color in Color] == [Shape.CIRCLE, Shape.DIAMOND, Shape.TRIANGLE, Shape.STAR]


def test_a_card_tells_its_color_symbol_and_number():
    described = [
        (card.color, card.symbol, card.number) for card in (Card.LAGOON_0, Card.ORCHID_FLIP, Card.STORM)
    ]
    assert described == [
        (Color.LAGOON, Symbol.ZERO, 0),
        (Color.ORCHID, Symbol.FLIP, None),
        (None, Symbol.STORM, None),
    ]


def test_a_move_tells_its_card_and_the_color_that_it_puts_in_play():
    assert (Move.EMBER_4.card, Move.EMBER_4.color) == (Card.EMBER_4, Color.EMBER)
    assert (Move.STORM_CITRUS.card, Move.STORM_CITRUS.color) == (Card.STORM, Color.CITRUS)
    assert (Move.DRAW.card, Move.DRAW.color) == (None, None)


def test_a_move_prints_in_the_rulebooks_notation():
    assert f"{Move.EMBER_SURGE}, {Move.PRISM_LAGOON}, {Move.PASS}" == "ember-surge, prism lagoon, pass"
    assert repr([Move.PRISM_LAGOON, Card.EMBER_4]) == "[Move.PRISM_LAGOON, Card.EMBER_4]"
