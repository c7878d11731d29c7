import asyncio

from tests.client.commands import run
from tests.rpc.services.test_rating import GAME, KEYED, beat, rating_after, sign_up
from tests.servers import OPERATOR_KEY


async def test_an_operator_finds_a_season_reads_it_around_a_player_and_resets_that_player(start_server):
    server = await start_server(**KEYED)

    async def ratings(*words):
        ran = await asyncio.to_thread(
            run, "ratings", *words, "--address", server.address, "--key", OPERATOR_KEY
        )
        assert ran.exit_code == 0, ran.output
        return ran.output

    ann, bo = await sign_up(server, "ann", "bo")
    assert "No named pool" in await ratings("pools", GAME)
    await server.SetMode(OPERATOR_KEY, mode={"name": "ranked", "colorClash": {}, "ratingPool": "spring"})
    await beat(server, ann, bo, mode="ranked", clock=None)
    await rating_after(server, bo, 1, pool="spring")
    assert (await ratings("pools", GAME)).split()[1:] == ["spring"]
    assert "Nobody is rated" in await ratings("show", GAME)
    shown = await ratings("show", GAME, "--pool", "spring", "--around", bo.player.id, "--rows", "1")
    assert shown.splitlines()[1].split() == ["2", "-1.83", "22.4", "±", "8.1", "1", bo.player.id, "bo"]
    assert "had no rating" in await ratings("reset", GAME, bo.player.id)
    assert "Reset" in await ratings("reset", GAME, bo.player.id, "--pool", "spring")
    assert bo.player.id not in await ratings("show", GAME, "--pool", "spring")
