"""Whole matches in Firefox and over TLS, and what a browser's tabs and history do to a page."""

import json

import pytest_asyncio
from playwright.async_api import expect

from arbiter.rpc.listening import ServerTls
from tests.certificates import self_signed
from tests.rpc.web.callers import ANY_PORT
from tests.servers import eventually
from tests.web.browsing import (
    DECK,
    MOVES,
    ONE_BROWSER,
    blank_site,
    button,
    chromium,
    hide,
    pick,
    seated,
    shared,
    url_of,
    visiting,
)
from tests.web.firefox import firefox

pytestmark = ONE_BROWSER

ENTER = "\ue007"
COMPUTER = [{"name": "Computer", "houseBot": "strategist"}]
# What there is to press next, or the result.
NEXT = f"dialog .colors button, .hand:not(:has(dialog)) :is({MOVES}), .ending h2"


async def test_a_match_is_played_to_its_end_in_firefox(server, tmp_path):
    guest = await server.CreateGuest()
    match_id, _ = await server.create(seats=[{"playerId": guest.player.id}, *COMPUTER], seed="short")
    async with firefox(tmp_path / "profile") as send:
        await send("Navigate", url=url_of(server, "#/tournaments"))
        await send("ExecuteScript", script=f"localStorage['arbiter.v1.key'] = '{json.dumps(guest.key)}'")
        await send("Refresh")
        await send("Navigate", url=url_of(server, f"#/play/{match_id}"))
        for _ in range(100):
            [element] = (await send("FindElement", using="css selector", value=NEXT)).values()
            if await send("GetElementTagName", id=element) == "h2":
                break
            await send("ElementSendKeys", id=element, text=ENTER)
        verdict = await send("GetElementText", id=element)
    assert ["You win", "Computer"][(await server.view(match_id)).result.winner] in verdict


async def test_a_match_is_played_to_its_end_over_tls(start_server, visit, tmp_path):
    # The tests' own client speaks no TLS, so the page does everything.
    server = await start_server(web=ANY_PORT, ui=True, tls=ServerTls(*self_signed(tmp_path, "server")))
    page = await visit(url_of(server, "#/deck").replace("http", "https"), ignore_https_errors=True)
    await pick(page, *DECK)
    await button(page, "Play the computer").click()
    await button(page, "End").click()
    await expect(page.locator(".ending")).to_contain_text("Download my commitment")


@pytest_asyncio.fixture(loop_scope="module")
async def desktop_visit():
    """Only the whole browser has a back-forward cache."""
    async with chromium("chromium") as browser, visiting(browser) as visit:
        yield visit


async def test_back_from_another_site_shows_no_hand_on_a_shared_device(server, desktop_visit):
    page, _, _ = await shared(server, desktop_visit, "web")
    await page.evaluate("""addEventListener("pageshow", ({ persisted }) => {
        const hands = document.getElementsByClassName("hand");
        const report = () => console.log(JSON.stringify([persisted, hands.length]));
        report();
        setInterval(() => document.querySelector(".hand, .hand-over") && report(), 50);
    }, true)""")
    await button(page, "Show my cards").click()
    await expect(page.locator(".hand .card")).to_have_count(7)
    # Playwright cannot query a page that came back from the cache, so the page reports on itself.
    reports, devtools = [], await page.context.new_cdp_session(page)
    devtools.on("Runtime.consoleAPICalled", lambda call: reports.append(call["args"][0]["value"]))
    await devtools.send("Runtime.enable")
    async with blank_site() as elsewhere:
        await page.goto(elsewhere)
        await page.evaluate("setTimeout(() => history.back())")
        await eventually(lambda: len(reports) > 2)
    assert set(reports) == {"[true,0]"}


async def test_play_goes_on_in_seven_tabs_and_a_hidden_one_tells_the_result_in_its_title(server, visit):
    first, match_id, tokens = await seated(server, visit, "web", [{}])
    tabs = [first, *[await first.context.new_page() for _ in range(6)]]
    for tab in tabs:
        await tab.goto(first.url)
        await tab.locator(MOVES).first.wait_for()
    await button(first, "Draw").click()
    await button(tabs[1], "Pass").click()
    await expect(first).to_have_title("Color Clash")

    await hide(first)
    await server.Resign(tokens[1], matchId=match_id)
    await expect(first).to_have_title("You win · Color Clash")
