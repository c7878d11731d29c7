"""Runs the house bots for a server: quick ones on the spot, and slow ones in its worker processes."""

from collections.abc import Collection
from typing import Any, Final

from arbiter.bots import HOUSE_BOTS
from arbiter.games import GAMES
from arbiter.match.header import Header
from arbiter.match.inputs import dump_input, load_input
from arbiter.match.referee import Referee
from arbiter.match.setup_cache import SetupCache
from arbiter.runtime.costs.slicing import slices
from arbiter.runtime.worker_pool import WorkerPool

SLICE_INPUTS: Final = 2_000
# Each worker process has its own.
_SETUPS: Final = SetupCache(GAMES)


def _act(referee: Referee, seat: int) -> Any:
    bot = HOUSE_BOTS[referee.header.setup.game.name][referee.house_bot_at(seat)]
    return bot.make().act(referee.bot_view(seat, bot.reads_history))


def _act_on_replay(setup: str, terms: str, secret: bytes, pages: list[str], seat: int) -> str:
    referee = Referee(Header.load(terms, _SETUPS.load(setup), secret))
    game = referee.header.setup.game
    referee.play(load_input(line, game) for page in pages for line in page.split("\n"))
    return game.dump_action(_act(referee, seat))


class ServerHouseBots:
    def __init__(self, workers: WorkerPool) -> None:
        self._workers = workers

    def names(self, game: str) -> Collection[str]:
        return HOUSE_BOTS[game].keys()

    async def choose(self, referee: Referee, seat: int) -> Any:
        header = referee.header
        game = header.setup.game
        if not HOUSE_BOTS[game.name][referee.house_bot_at(seat)].slow:
            return _act(referee, seat)
        # Joined, since a job may wait long, and one string is far smaller than its lines.
        pages = [
            "\n".join([dump_input(entry, game) for entry in inputs])
            async for inputs in slices(referee.inputs[:], SLICE_INPUTS)
        ]
        action = await self._workers.run(
            _act_on_replay, header.setup.text, header.terms, header.secret, pages, seat
        )
        return game.load_action(action)
