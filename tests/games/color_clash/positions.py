"""Color Clash positions written as text, and matches played out."""

from arbiter.core.log import log_of
from arbiter.core.randomness import seed_from_text
from arbiter.games.color_clash import COLOR_CLASH, Card, Color, Settings
from arbiter.games.color_clash.codes import DECK
from arbiter.games.color_clash.hand import hand_of
from arbiter.match.header import Header, Seat, Setup
from arbiter.match.referee import Referee

CARDS = {str(card): card for card in Card}


def cards(text):
    return [CARDS[word] for word in text.split()]


def moves(*texts):
    return [COLOR_CLASH.load_action(text) for text in texts]


def start(seed, seats=2, hands_to_win=1):
    setup = Setup(COLOR_CLASH, Settings(hands_to_win))
    return Referee(Header("match", setup, (Seat(),) * seats, bytes(32), chosen_seed=seed_from_text(seed)))


class Scene:
    """The real position, moved in the rulebook's notation. Any other attribute is the spectator's view's."""

    def __init__(self, position):
        self.position = position

    def __getattr__(self, name):
        return getattr(self.position.view(-1), name)

    def play(self, *texts):
        for move in moves(*texts):
            self.position.check(self.position.turn, move)
            self.position.play(self.position.turn, move)

    def leave(self, seat):
        self.position.leave([seat])

    def hand(self, seat):
        return " ".join(map(str, self.position.view(seat).hand))

    @property
    def legal(self):
        return [str(move) for move in self.position.view(self.position.turn).legal_moves]

    @property
    def log(self):
        return log_of(self.position.events)


def deal(top, hands, pile=None, under="", hands_to_win=1):
    """Seat 0 is to play on `top`, such as "ember-4" or "prism lagoon", which covers the cards `under`.

    `pile` is the whole draw pile, top first. By default it is the rest of the deck, in deck order.
    """
    table = COLOR_CLASH.start(Settings(hands_to_win), len(hands), seed_from_text("position"), [])
    table.events.clear()
    top, _, color = top.partition(" ")
    table.hands = [hand_of(cards(hand)) for hand in hands]
    table.discards = list(map(int, cards(f"{under} {top}")))
    table.color = Color[color.upper()] if color else CARDS[top].color
    rest = DECK.copy()
    for card in cards(" ".join([top, under, pile or "", *hands])):
        rest.remove(card)
    table.draw_pile = rest if pile is None else list(map(int, cards(pile)))
    return Scene(table)
