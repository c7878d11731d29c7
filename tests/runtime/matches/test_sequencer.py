from arbiter.games import GAMES
from arbiter.games.color_clash import Move
from arbiter.match.act import Act
from arbiter.match.header import Seat, Setup
from arbiter.runtime.lobby.match_plan import MatchPlan
from arbiter.runtime.matches.orders import Order
from tests.runtime.simulation import simulated


@simulated
async def test_in_a_strict_match_nothing_gets_in_between_an_illegal_action_and_its_forfeit(world):
    arbiter = await world.start()
    game = GAMES["color-clash"]
    plan = MatchPlan(Setup(game, game.load_settings({})), (Seat(), Seat()), strict=True)
    match, _ = await arbiter.replica.factory.create(plan)
    await arbiter.replica.sequencer.submit([Order(match, Act(0, 1, move)) for move in (Move.PASS, Move.DRAW)])
    assert [line.split()[0] for line in world.stored_inputs(match.id)] == ["leave"]
