"""A third game, which only the tests know: take one or two sticks, and the last stick wins."""

from dataclasses import dataclass

from arbiter.core.game import HouseBot
from arbiter.core.randomness import Stream
from arbiter.core.refusal import General, Refusal


@dataclass
class SticksView:
    sticks: int


class Pile:
    def __init__(self, sticks):
        self.sticks, self.to_act, self.winner = sticks, (0,), None

    def view(self, seat):
        return SticksView(self.sticks)

    def check(self, seat, action):
        if action not in (1, 2):
            raise Refusal(General.INVALID_ACTION, "take 1 or 2")

    def advance(self, actions):
        self.sticks -= actions[0]
        if self.sticks > 0:
            self.to_act = (1 - self.to_act[0],)
        else:
            self.winner, self.to_act = self.to_act[0], ()

    def leave(self, seats):
        self.winner, self.to_act = 1 - seats[0], ()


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
