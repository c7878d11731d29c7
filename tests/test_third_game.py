"""A game that the arbiter has never heard of is refereed, timed, stored and resumed as it stands.

tests/offline/test_runner.py plays a tournament of the same game.
"""

from contextlib import asynccontextmanager, closing

import pytest

from arbiter.core.refusal import Refusal
from arbiter.match.act import Act
from arbiter.match.header import Clock, Header, Seat, Setup
from arbiter.match.record import verify
from arbiter.match.referee import Referee
from arbiter.runtime.lobby.match_plan import MatchPlan
from arbiter.runtime.matches.orders import Order
from arbiter.runtime.policy import Policy
from arbiter.server.replica import Replica
from arbiter.store import open_database
from tests.games.sticks import GAMES, Perfect, Pile, Sticks
from tests.servers import eventually


class House:
    def names(self, game):
        return ["perfect"]

    async def choose(self, referee, seat):
        return Perfect().act(referee.bot_view(seat))


@asynccontextmanager
async def running(store_url):
    with closing(open_database(store_url)) as database:
        replica = Replica(database, GAMES, House(), None, Policy(), keyless=True)
        await replica.start()
        yield replica
        await replica.stop()


async def test_a_stored_match_of_a_third_game_survives_a_restart_and_verifies(store_url):
    seats = (Seat("ann"), Seat(house_bot="perfect"))
    async with running(store_url) as replica:
        match, _ = await replica.factory.create(
            MatchPlan(Setup(GAMES["sticks"], {"least": 30}), seats, Clock(600_000))
        )
        with pytest.raises(Refusal, match="take 1 or 2"):
            await replica.matches.settle(Order(match, Act(0, 1, 3)))
        await replica.matches.settle(Order(match, Act(0, 1, 1)))
    async with running(store_url) as replica:
        match = await replica.matches.read(match.id)
        while await eventually(lambda: match.referee.result or match.referee.to_act == (0,)) is True:
            await replica.matches.settle(Order(match, Act(0, match.referee.decision, 1)))
    async with running(store_url) as replica:
        assert verify(await replica.matches.record(await replica.matches.read(match.id))).result.winner == 1


def test_a_position_may_declare_its_own_winner():
    class Declared(Pile):
        winner = None

    class NoSticks(Sticks):
        def start(self, settings, seats, seed, events):
            return Declared(0, seats, events)

    referee = Referee(Header("id", Setup(NoSticks(), {}), (Seat(), Seat()), b"s" * 32))
    referee.play([Act(0, 1, 1), Act(1, 1, 1), Act(0, 2, 1), Act(1, 3, 1)])
    assert referee.result.winner == 1
