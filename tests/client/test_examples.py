"""The bots in clients/bots and clients/node."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path
from runpy import run_path

import pytest

from arbiter.rpc.listening import Address, ServerTls
from arbiter_client import Client, Rng, play_locally
from arbiter_client.color_clash import Move
from tests.certificates import self_signed
from tests.client.bots import HOUSE, collect
from tests.client.test_clear_text import proxies, unrecognized
from tests.games.color_clash.positions import deal
from tests.programs import require
from tests.servers import eventually, free_port, serving

ROOT = Path(__file__).parents[2]
BOTS = ROOT / "clients/bots"


def test_the_color_clash_example_beats_random():
    bot = run_path(BOTS / "longest_color.py")["LongestColor"]
    winners = [play_locally("color-clash", ["random", bot], seed=str(n)).winner for n in range(200)]
    assert winners.count(1) > 100


@pytest.mark.parametrize("name", ["standard", "open"])
def test_the_clash_example_fields_a_legal_deck_with_a_full_link(name):
    bot = run_path(BOTS / "one_affinity.py")["OneAffinity"]
    for seed in "abcdefgh":
        log = play_locally("clash", [bot, "random"], seed=seed, settings={"format": name}).log
        assert any(line.startswith("link A") and line.endswith("activated 3") for line in log)


def test_the_look_ahead_example_finds_a_sure_win_that_the_strategist_misses():
    table = deal(top="ember-4", hands=["ember-freeze ember-flip lagoon-freeze lagoon-1", "orchid-1"]).position
    view = table.view(0)
    view.rng = Rng(b"example")
    assert run_path(BOTS / "look_ahead.py")["LookAhead"]().act(view) is Move.EMBER_FLIP


def test_the_sparring_example_beats_the_strategist():
    bot = run_path(BOTS / "sparring.py")["Sparring"]
    winners = [play_locally("clash", [bot, "strategist"], seed=n).winner for n in range(10)]
    assert winners.count(0) > 5


@pytest.fixture(params=["python", "node"])
def command(request, tmp_path):
    if request.param == "python":
        assert "arbiter_client" not in (BOTS / "stubs_only.py").read_text()
        return [sys.executable, BOTS / "stubs_only.py"]
    node, npm = (require(program, "apt-get install nodejs npm") for program in ("node", "npm"))
    shutil.copytree(ROOT / "protos", tmp_path / "protos")
    folder = shutil.copytree(
        ROOT / "clients/node", tmp_path / "clients/node", ignore=shutil.ignore_patterns("node_modules")
    )
    subprocess.run([npm, "ci", "--prefer-offline", "--ignore-scripts", "--no-audit"], cwd=folder, check=True)
    return [node, folder / "bot.js"]


async def test_a_bot_on_bare_stubs_plays_both_games_and_outlasts_a_restart(store_url, command):
    address = Address("127.0.0.1", free_port())

    async def plays(game):
        seats = [{"player_id": issued.player.id}, HOUSE]
        created = await client.create_match(seats=seats, wait_for_joins=True, **{game: {}})
        await collect(client.watch(created.match.id))
        record = await client.get_record(created.match.id)
        assert record.entropy_seats == [0] and not record.result.departures

    async with Client(str(address)) as client:
        async with serving(store_url, grpc=address):
            issued = await client.call("CreatePlayer")
        variables = {"ARBITER_ADDRESS": str(address), "ARBITER_KEY": issued.key}
        with subprocess.Popen(command, env=os.environ | variables) as bot:
            try:
                async with serving(store_url, grpc=address):
                    await asyncio.gather(*map(plays, ["color_clash"] * 3))
                async with serving(store_url, grpc=address):
                    await plays("clash")
                    await client.call("RevokePlayer", player_id=issued.player.id)
                    assert await eventually(bot.poll) == 1
            finally:
                bot.kill()


async def test_a_bot_on_bare_stubs_sends_its_key_only_where_nobody_can_read_it(
    start_server, command, tmp_path
):
    cert, key = self_signed(tmp_path, "server")
    plain, secure = (
        await start_server(),
        await start_server(f"sqlite:///{tmp_path}/2.db", tls=ServerTls(cert, key)),
    )

    async def said(address, **variables):
        variables |= {"ARBITER_ADDRESS": address, "ARBITER_KEY": "not-a-key"}
        bot = await asyncio.create_subprocess_exec(
            *command, env=os.environ | variables, stderr=subprocess.PIPE
        )
        return (await bot.communicate())[1].decode()

    elsewhere = unrecognized(plain.address)
    assert "ARBITER_TRUSTED_NETWORK" in await said(elsewhere, ARBITER_TRUSTED_NETWORK="0")
    assert plain.metric("arbiter_refusals_total") == 0
    # Only a server can say that the key is unknown.
    assert "unknown" in await said(elsewhere, ARBITER_TRUSTED_NETWORK="1", **proxies())
    assert "unknown" in await said(secure.address, ARBITER_CA=str(cert))


def test_the_mix_fields_legal_decks_that_beat_the_strategist():
    bot = run_path(BOTS / "best_mix.py")["BestMix"]
    assert sum(play_locally("clash", [bot, "strategist"], seed=n).winner == 0 for n in range(20)) >= 15


def test_the_inferring_bot_rules_out_what_would_have_fitted_when_a_seat_passes():
    module, asked = run_path(BOTS / "inference.py"), []

    class Watching:
        def act(self, view):
            hand = module["unlikely_cards"](view, 1)
            assert len(hand) == view.hand_sizes[1]
            if isinstance(view.history[-1], module["Passed"]):
                assert all(view.top in cards for cards in hand)
                asked.append(module["Inference"]().act(view) if not asked and view.legal_moves[2:] else None)
            return view.legal_moves[0]

    for seed in range(5):
        play_locally("color-clash", [Watching, "strategist"], seed=seed)
    assert asked
