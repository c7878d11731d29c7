"""Chromium, and the steps that a player takes in the web client."""

import asyncio
import json
import re
import time
from contextlib import asynccontextmanager
from urllib.parse import urljoin

import pytest
from click.testing import CliRunner
from playwright.async_api import async_playwright, expect

from arbiter.cli import arbiter
from arbiter.v1.color_clash_pb2 import Card
from tests.programs import require

DESKTOP = {"width": 1200, "height": 800}
PHONE = {"width": 360, "height": 740}
PATIENCE_MS = 60_000
# A module's tests share a browser, and so an event loop.
ONE_BROWSER = pytest.mark.asyncio(loop_scope="module")
DECK = ["Cinder Pup", "Kiln Hound", "Wick Moth", "Clover Fawn", "Thicket Stag"]
MOVES = ".hand > .cards > button:enabled, .other-move:enabled"

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-software-rasterizer",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=PATIENCE_MS)


def chromium_path(program="chromium-headless-shell"):
    """Without the desktop's parts, a page takes little over half the work."""
    return require(program, f"apt-get install {program}")


@asynccontextmanager
async def chromium(*program):
    path = chromium_path(*program)
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(
            executable_path=path, args=_FLAGS, ignore_default_args=["--disable-back-forward-cache"]
        ) as browser,
    ):
        yield browser


@asynccontextmanager
async def visiting(browser):
    """Gives a function that opens a page in a profile of its own. A script's error fails the test."""
    faults = []

    def note(message):
        if "Content Security Policy" in message.text or "Trusted" in message.text:
            faults.append(message.text)

    async def visit(url, key=None, viewport=DESKTOP, reduced_motion="reduce", **options):
        if key:
            kept = [{"name": "arbiter.v1.key", "value": json.dumps(key)}]
            options["storage_state"] = {"origins": [{"origin": urljoin(url, "/")[:-1], "localStorage": kept}]}
        context = await browser.new_context(viewport=viewport, reduced_motion=reduced_motion, **options)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", note)
        page = await context.new_page()
        await page.goto(url)
        return page

    try:
        yield visit
    finally:
        for context in browser.contexts:
            await context.close()
    assert not faults, faults


@asynccontextmanager
async def blank_site():
    """Gives the origin of an empty page."""

    async def answer(reader, writer):
        await reader.read(4096)
        writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\ncontent-length: 3\r\n\r\n<p>")
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as site:
        yield f"http://127.0.0.1:{site.sockets[0].getsockname()[1]}"


def url_of(server, fragment=""):
    return f"http://{server.addresses['web']}/{fragment}"


def saved(record_json, folder):
    """The address of the record's replay, saved as a file."""
    result = CliRunner().invoke(arbiter, ["replay", "-", "--format", "html"], record_json)
    (folder / "replay.html").write_bytes(result.stdout_bytes)
    return (folder / "replay.html").as_uri()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def shown(page, selector, text):
    """For a selector that several elements may match on the way there, which `expect` fails on at once."""
    await expect(page.locator(selector, has_text=text).first).to_be_visible()


async def match_id_of(page):
    await expect(page).to_have_url(re.compile("#/play/"))
    return page.url.rpartition("/")[2]


async def key_of(page):
    return json.loads(await page.evaluate("localStorage['arbiter.v1.key']"))


async def seated(server, visit, seed, others, name="Ann", page=None, **fields):
    """A page that plays seat 0 of a seeded match, the match's id, and its seat tokens."""
    guest = await server.CreateGuest(name=name)
    seats = [{"name": name, "playerId": guest.player.id}, *others]
    match_id, tokens = await server.create(seats=seats, seed=seed, **fields)
    return await visit(url_of(server, f"#/play/{match_id}"), guest.key, **page or {}), match_id, tokens


async def shared(server, visit, seed, computers=0):
    """A page that holds seats 0 and 1 of a seeded match, the match's id, and its seat tokens."""
    guest = await server.CreateGuest()
    seats = [{"name": name, "playerId": guest.player.id} for name in ("Ann", "Bo")]
    seats += [{"name": f"Computer {n + 1}", "houseBot": "strategist"} for n in range(computers)]
    match_id, tokens = await server.create(seats=seats, seed=seed)
    return await visit(url_of(server, f"#/play/{match_id}"), guest.key), match_id, tokens


async def hide(page):
    """A headless browser's tabs are all in view, so this one is only told that it is not."""
    await page.evaluate("""() => {
        Object.defineProperty(document, "hidden", { value: true });
        document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
    }""")


async def double_tap(page, locator):
    """The second tap comes once the page has changed, and says that it is a first, as on some phones."""
    await locator.scroll_into_view_if_needed()
    box, devtools = await locator.bounding_box(), await page.context.new_cdp_session(page)
    spot = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    press, began = spot | {"button": "left", "clickCount": 1, "pointerType": "pen"}, time.time()
    for delay in 0, 0.2:
        for kind in "mousePressed", "mouseReleased":
            await devtools.send(
                "Input.dispatchMouseEvent", press | {"type": kind, "timestamp": began + delay}
            )
        yield spot


def first_frames(page):
    """Collects each WebSocket's RPC, and the headers that the page sends on it."""
    found = []

    def opened(socket):
        socket.once("framesent", lambda frame: found.append((socket.url.rpartition("/")[2], frame)))

    page.on("websocket", opened)
    return found


async def sign_in(page, key):
    await page.get_by_label("Player key").fill(key)
    await page.keyboard.press("Enter")


async def shows(page, revision):
    await page.locator(f"[data-revision='{revision}']").wait_for()


async def labels(page, selector):
    return await page.locator(selector).evaluate_all("all => all.map(one => one.ariaLabel)")


def names_of(cards):
    """As a page labels them, from their enum numbers."""
    return [Card.Name(card).removeprefix("CARD_").replace("_", " ").title() for card in cards]


async def resign(page):
    await button(page, "Resign").click()
    await button(page, "Yes, resign").click()


async def pick(page, *cards):
    for card in cards:
        await page.locator(".catalog button", has_text=card).click()


async def fits(page):
    return await page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
