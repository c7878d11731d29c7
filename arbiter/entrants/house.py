"""A house bot as an entrant."""

from collections.abc import Callable
from time import perf_counter
from typing import Any, Final, final

from arbiter.bots.loop import SeatedBot, seat_house_bot
from arbiter.core.game import HouseBot, View
from arbiter.entrants.process import pause_bots
from arbiter.entrants.stopwatch import Stopwatch
from arbiter.match.referee import Referee

# Reading the clock costs as much as a quick bot's decision, so few of its matches are timed.
_TIMED_ONE_IN: Final = 17


@final
class HouseEntrant:
    def __init__(self, bot: HouseBot) -> None:
        self._bot = bot
        self._matches = 0

    def start(self) -> None:
        pass

    def sit(self, referee: Referee, seat: int, watch: Stopwatch) -> SeatedBot:
        seated = seat_house_bot(self._bot)
        if self._matches % _TIMED_ONE_IN == 0 or self._bot.slow or not watch.decisions:
            seated.act = _timed(seated.act, watch, self._bot.slow)
        self._matches += 1
        return seated

    def take_output(self) -> str:
        return ""

    def stop(self) -> None:
        pass


def _timed(act: Callable[[View], Any], watch: Stopwatch, is_slow: bool) -> Callable[[View], Any]:
    def timed(view: View) -> Any:
        if is_slow:
            pause_bots()
        began = perf_counter()
        action = act(view)
        watch.add(perf_counter() - began)
        return action

    return timed
