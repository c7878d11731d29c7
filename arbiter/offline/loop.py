"""The loop that plays a match between bots. It runs for every action, so it stands apart to be compiled."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

from arbiter.core.game import View
from arbiter.match.act import Act
from arbiter.match.referee import Referee


class Stopwatch:
    """One entrant's thinking time."""

    def __init__(self) -> None:
        self.decisions = 0
        self.seconds = 0.0
        self.longest = 0.0

    def add(self, seconds: float) -> None:
        self.decisions += 1
        self.seconds += seconds
        if seconds > self.longest:
            self.longest = seconds


def play_on(
    referee: Referee, bots: list[Callable[[View], Any]], watches: list[Stopwatch] | None, with_history: bool
) -> None:
    """Plays to the end. If it raises, the first seat of `referee.to_act` is to blame and has not acted."""
    while referee.result is None:
        seat = referee.to_act[0]
        view = referee.bot_view(seat, with_history)
        if watches is None:
            action = bots[seat](view)
        else:
            began = perf_counter()
            action = bots[seat](view)
            watches[seat].add(perf_counter() - began)
        entry = Act(seat, referee.decision, action)
        referee.check(entry)
        referee.apply(entry)


def count_actions(referee: Referee) -> int:
    count = 0
    for entry in referee.inputs:
        if isinstance(entry, Act):
            count += 1
    return count
