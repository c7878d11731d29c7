"""A third game, which only the tests know: take one or two sticks, and the last stick wins."""

from dataclasses import dataclass

from arbiter.core.game import HouseBot
from arbiter.core.position import Position
from arbiter.core.randomness import Stream
from arbiter.core.refusal import General, Refusal


@dataclass
class SticksView:
    sticks: int


class Pile(Position):
    def __init__(self, sticks):
        self.sticks, self.turn = sticks, 0

    @property
    def to_act(self):
        return (self.turn,) if self.winner is None else ()

    def view(self, seat):
        return SticksView(self.sticks)

    def check(self, seat, action):
        if action not in (1, 2):
            raise Refusal(General.INVALID_ACTION, "take 1 or 2")

    def play(self, seat, action):
        self.sticks, self.turn = self.sticks - action, 1 - seat
        if self.sticks <= 0:
            self.winner = seat

    def play_fallback(self, seats):
        return False

    def leave(self, seats):
        self.winner = 1 - seats[0]


class Sticks:
    name = "sticks"
    seat_counts = range(2, 3)
    load_action, dump_action = int, str
    load_settings = dump_settings = dict

    def start(self, settings, seats, seed, events):
        return Pile(settings["least"] + Stream(seed, "sticks").below(10))


class Perfect:
    def act(self, view):
        return view.sticks % 3 or 1


class Careless:
    def act(self, view):
        return 1 + view.rng.below(2)


GAMES = {"sticks": Sticks()}
HOUSE_BOTS = {"sticks": {"careless": HouseBot(Careless)}}
