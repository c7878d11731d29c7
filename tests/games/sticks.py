"""A third game, which only the tests know.

First every seat adds one or two sticks to the pile, all at once and in secret. Then they take one or two in
turn, and the last stick wins. A seat that runs out of time adds or takes one.
"""

from dataclasses import dataclass, replace

from arbiter import bots, games
from arbiter.core.game import HouseBot, PublicEvent
from arbiter.core.position import Position
from arbiter.core.randomness import Stream
from arbiter.core.refusal import General, Refusal


@dataclass(frozen=True)
class Added:
    seat: int
    # None for any other viewer.
    sticks: int | None

    def seen_by(self, seat):
        return self if seat == self.seat else replace(self, sticks=None)

    def lines(self):
        return [f"add {self.seat} {self.sticks}"]


@dataclass(frozen=True)
class Took(PublicEvent):
    seat: int
    sticks: int

    def lines(self):
        return [f"take {self.seat} {self.sticks}"]


@dataclass
class SticksView:
    sticks: int


class Pile(Position):
    def __init__(self, sticks, seats, events):
        self.sticks, self.events = sticks, events
        # Whose turn it is, and who follows.
        self.turns = list(range(seats))
        self.adding = list(range(seats))

    @property
    def to_act(self):
        return tuple(self.adding or self.turns[:1]) if self.winner is None else ()

    def view(self, seat):
        return SticksView(self.sticks)

    def check(self, seat, action):
        if action not in (1, 2):
            raise Refusal(General.INVALID_ACTION, "take 1 or 2")

    def play(self, seat, action):
        if self.adding:
            self.adding.remove(seat)
            self.sticks += action
            self.events.append(Added(seat, action))
        else:
            self.turns.append(self.turns.pop(0))
            self.sticks -= action
            self.events.append(Took(seat, action))
            if self.sticks <= 0:
                self.winner = seat

    def play_fallback(self, seats):
        for seat in seats:
            self.play(seat, 1)
        return True

    def leave(self, seats):
        self.adding = [seat for seat in self.adding if seat not in seats]
        self.turns = [seat for seat in self.turns if seat not in seats]
        if len(self.turns) == 1:
            self.winner = self.turns[0]


class Sticks:
    name = "sticks"
    seat_counts = range(2, 5)
    action_from, load_action, dump_action = int, int, str
    load_settings = dump_settings = dict

    def start(self, settings, seats, seed, events):
        return Pile(settings["least"] + Stream(seed, "sticks").below(10), seats, events)


class Perfect:
    def act(self, view):
        return view.sticks % 3 or 1


class Careless:
    def act(self, view):
        return 1 + view.rng.below(2)


GAMES = {"sticks": Sticks()}
HOUSE_BOTS = {"sticks": {"careless": HouseBot(Careless)}}


def register():
    """Adds the game to this process's arbiter."""
    games.GAMES.update(GAMES)
    bots.HOUSE_BOTS.update(HOUSE_BOTS)
