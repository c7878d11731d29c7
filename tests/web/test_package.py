"""The TypeScript client as users get it: packed, and installed outside the checkout."""

import asyncio
import json
import re
import subprocess
import threading
from contextlib import asynccontextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.async_api import expect

from arbiter.runtime.limits import Limits
from arbiter.runtime.policy import Policy
from arbiter.store.database import StoreError
from tests.programs import require
from tests.relay import relaying
from tests.replicas.fleet import Fleet
from tests.replicas.test_lost_commits import lose_inputs
from tests.rpc.web.callers import ANY_PORT
from tests.servers import OPERATOR_KEY, Client, eventually, serving
from tests.web.browsing import ONE_BROWSER

pytestmark = ONE_BROWSER

ROOT = Path(__file__).parents[2]
[FIRST_PAGE] = re.findall(r"```html\n(.*?)```", (ROOT / "docs/building.md").read_text(), re.DOTALL)
# Plays a quick match, and waits for a line of input before each move.
NODE_PLAYER = """
import { createInterface } from "node:readline";
import { Arbiter } from "clash-arbiter";
const say = (value) => console.log(JSON.stringify(value));
const orders = createInterface(process.stdin)[Symbol.asyncIterator]();
const arbiter = new Arbiter(process.argv[2]);
await arbiter.signIn();
const game = { case: "colorClash", value: { handsToWin: 3 } };
const { seatToken, match } = await arbiter.quickMatch({ game, houseBot: "random", waitForJoins: true });
let [revisions, entropy] = [[]];
await arbiter.play(seatToken, async ({ view, events, act, joined }) => {
  revisions.push(...events.map(({ revision }) => revision));
  entropy = joined?.entropy;
  if (!act) return;
  say("asked");
  await orders.next();
  await act(view.game.value.legalMoves[0]);
});
const reasonOf = (call) => call.catch((error) => error.reason);
const unknown = await reasonOf(arbiter.matches.getMatch({ matchId: "astray" }));
const exposed = await reasonOf(new Arbiter("http://arbiter.invalid").signIn("a-key"));
say({ id: match.id, revisions, entropy, unknown, exposed });
"""
# Plays one seat: URL TOKEN RETRY_MS. Each line of input is the place of a move in the latest turn's list.
OBEDIENT_PLAYER = """
import { createInterface } from "node:readline";
import { Arbiter } from "clash-arbiter";
const say = (value) => console.log(JSON.stringify(value));
const [url, token, retryMs] = process.argv.slice(2);
let turn;
createInterface(process.stdin).on("line", (places) => {
  const act = (place) => turn.act(turn.view.game.value.legalMoves.at(place));
  const tell = (all) => say({ acts: all.map((one) => one.reason?.reason ?? "") });
  Promise.allSettled(places.split(" ").map(act)).then(tell);
});
await new Arbiter(url, { retryMs: +retryMs })
  .play(token, (next) => {
    if (next.act) turn = next;
    say({ revisions: next.events.map(({ revision }) => revision), rewound: next.rewound });
  })
  .then(() => say({ ended: "" }), (error) => say({ ended: error.reason }));
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, npm = tmp_path_factory.mktemp("project"), require("npm", "apt-get install npm")
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    run([npm, "pack", "--ignore-scripts", ROOT / "clients/js"])
    run([npm, "install", "--prefer-offline", "--no-audit", "--prefix", ".", *folder.glob("*.tgz")])
    return folder


@pytest.fixture(scope="module")
def origin(project):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=project)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


async def first_page(visit, project, origin, address):
    (project / "index.html").write_text(FIRST_PAGE.replace("127.0.0.1:8080", str(address)))
    return await visit(origin)


async def make_moves(page, most):
    """Stops early at the result."""
    for _ in range(most):
        await page.locator("button, #table:text-matches('^You (win|lose)')").first.wait_for()
        await page.evaluate("document.querySelector('button')?.click(), moves.replaceChildren()")
        if (await page.inner_text("#table")).startswith("You"):
            return


async def test_the_manuals_first_page_plays_a_match_through_a_cut_connection(
    start_server, visit, project, origin
):
    assert len(FIRST_PAGE.splitlines()) <= 25
    server = await start_server(web=ANY_PORT, cors_origins=(origin,))
    async with relaying(server.addresses["web"]) as relay:
        page = await first_page(visit, project, origin, relay.address)
        await make_moves(page, 2)
        relay.cut()
        await make_moves(page, 2000)
    [match] = (await server.ListMatches()).matches
    assert not match.result.departures
    await expect(page.locator("#table")).to_have_text(
        "You lose" if match.seats[match.result.winner].house_bot else "You win"
    )


async def test_a_browsers_match_outlasts_a_rolling_restart_behind_haproxy(
    postgres_url, tmp_path, visit, project, origin
):
    flags = "--guests", "--cors-origin", origin
    with await asyncio.to_thread(Fleet, tmp_path, postgres_url, flags=flags) as fleet:
        page = await first_page(visit, project, origin, fleet.web)
        for number, replica in enumerate(fleet.replicas):
            await make_moves(page, 1)
            replica.process.terminate()
            assert await asyncio.to_thread(replica.process.wait) == 0
            await asyncio.to_thread(fleet.restart, number)
        await make_moves(page, 2000)
        async with Client(fleet.replicas[0].address) as client:
            [match] = (await client.ListMatches(OPERATOR_KEY)).matches
    assert match.result.HasField("winner") and not match.result.departures


async def test_node_gets_every_event_once_through_a_restart_and_errors_have_reasons(store_url, project):
    (project / "player.mjs").write_text(NODE_PLAYER)
    async with serving(store_url, web=ANY_PORT) as server:
        address, pipe = server.addresses["web"], asyncio.subprocess.PIPE
        node = await asyncio.create_subprocess_exec(
            "node", project / "player.mjs", f"http://{address}", stdin=pipe, stdout=pipe
        )
        for _ in range(3):
            node.stdin.write(b"\n")
            assert await node.stdout.readline() == b'"asked"\n'
    # With no more input it moves freely, starting while the server is down.
    node.stdin.close()
    async with serving(store_url, web=address) as server:
        said = json.loads((await node.stdout.read()).splitlines()[-1])
        assert await node.wait() == 0
        view = await eventually(lambda: server.view(said["id"]))
        assert said["revisions"] == [*range(1, view.revision + 1)] and not view.result.departures
        assert said["entropy"] in str(await server.GetRecord(matchId=said["id"]))
    assert (said["unknown"], said["exposed"]) == ("MATCH_NOT_FOUND", "CLEAR_TEXT")


@asynccontextmanager
async def obedient_player(project, address, token, retry_ms=60_000):
    """Gives a function that may send an order, and then waits for the next line with a given key."""
    (project / "obedient.mjs").write_text(OBEDIENT_PLAYER)
    words, pipe = ("obedient.mjs", f"http://{address}", token, str(retry_ms)), asyncio.subprocess.PIPE
    node = await asyncio.create_subprocess_exec("node", *words, cwd=project, stdin=pipe, stdout=pipe)

    async def until(key, order=None):
        if order is not None:
            node.stdin.write(f"{order}\n".encode())
        while key not in (said := json.loads(await asyncio.wait_for(node.stdout.readline(), 30))):
            pass
        return said

    try:
        yield until
    finally:
        node.kill()
        await node.wait()


@pytest.mark.parametrize("connected", [True, False])
async def test_after_a_failover_loses_moves_the_events_start_again(postgres_url, project, connected):
    async with serving(postgres_url, web=ANY_PORT) as server, relaying(server.addresses["web"]) as relay:
        match_id, tokens = await server.create(seed="lost")
        for _ in range(4):
            await server.move(match_id, tokens)
        async with obedient_player(project, relay.address, tokens[0]) as until:
            before = await until("revisions")
            if not connected:
                relay.cut()
            lose_inputs(postgres_url, 1)
            while not (after := await until("revisions"))["rewound"]:
                assert not after["revisions"]
        revision = (await server.view(match_id)).revision
    assert after["revisions"] == [*range(1, revision + 1)] and revision < before["revisions"][-1]


async def test_each_answer_gets_its_own_outcome_even_after_the_match(server, project):
    match_id, tokens = await server.create(seed="web")
    assert len((await server.view(match_id, tokens[0])).color_clash.legal_moves) > 1
    async with obedient_player(project, server.addresses["web"], tokens[0]) as until:
        await until("revisions")
        assert (await until("acts", "0 -1 0"))["acts"] == ["", "STALE_DECISION", ""]
        await server.Resign(tokens[1], matchId=match_id)
        await until("ended")
        assert (await until("acts", "0"))["acts"] == ["MATCH_OVER"]


async def test_a_move_that_cannot_be_stored_is_tried_ever_less_often_and_then_given_up(
    server, project, monkeypatch
):
    async def fail(_):
        raise StoreError("the disk is full")

    _, tokens = await server.create(seed="lost")
    async with obedient_player(project, server.addresses["web"], tokens[0], retry_ms=1500) as until:
        await until("revisions")
        monkeypatch.setattr(server.replica.store, "commit", fail)
        assert (await until("acts", "0"))["acts"] == ["STORE_UNAVAILABLE"]
    assert server.metric("arbiter_refusals_total", reason="STORE_UNAVAILABLE") <= 6


async def test_a_player_waits_for_room_on_a_full_server(start_server, project):
    server = await start_server(web=ANY_PORT, policy=Policy(Limits(streams=1)))
    match_id, tokens = await server.create()
    await (other := server.WatchMatch(matchId=match_id)).read()
    async with obedient_player(project, server.addresses["web"], tokens[0]) as until:
        await eventually(lambda: server.metric("arbiter_refusals_total", reason="LIMIT_REACHED"))
        other.cancel()
        assert (await until("revisions"))["revisions"]
