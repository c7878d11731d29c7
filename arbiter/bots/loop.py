"""The loop that plays bots: in tournaments, and in `play_locally`."""

from collections.abc import Callable
from typing import Any, final

from arbiter.core.game import HouseBot, View
from arbiter.match.act import Act
from arbiter.match.referee import Referee


@final
class SeatedBot:
    """The bot in one seat of one match."""

    def __init__(self, act: Callable[[View], Any], reads_history: bool = True) -> None:
        self.act = act
        self.reads_history = reads_history


def seat_house_bot(bot: HouseBot) -> SeatedBot:
    return SeatedBot(bot.make().act, bot.reads_history)


def seat_to_ask(referee: Referee, bots: list[SeatedBot | None]) -> int:
    """The first seat that owes the open decision and has a bot here, or -1."""
    for seat in referee.to_act:
        if bots[seat] is not None:
            return seat
    return -1


def next_action(referee: Referee, bots: list[SeatedBot | None]) -> Act | None:
    """Asks `seat_to_ask`, if there is one, and checks its action. If this raises, that seat is to blame."""
    seat = seat_to_ask(referee, bots)
    if seat < 0:
        return None
    bot = bots[seat]
    assert bot is not None
    entry = Act(seat, referee.decision, bot.act(referee.bot_view(seat, bot.reads_history)))
    referee.check(entry)
    return entry


def play_on(referee: Referee, bots: list[SeatedBot | None]) -> None:
    """Plays until none of the bots owes an action."""
    while (entry := next_action(referee, bots)) is not None:
        referee.apply(entry)
