import asyncio

from playwright.async_api import expect

from tests.rpc.web.callers import ANY_PORT, path_of
from tests.servers import OPERATOR_KEY, serving
from tests.web.browsing import (
    MOVES,
    ONE_BROWSER,
    PHONE,
    blank_site,
    button,
    fits,
    key_of,
    labels,
    match_id_of,
    names_of,
    seated,
    shows,
    url_of,
)

pytestmark = ONE_BROWSER

MARKUP = "<img src=x onerror=alert(1)><b>Bo</b>"


async def test_a_friend_joins_by_link_a_spectator_watches_and_a_reload_resumes(server, visit):
    host = await visit(url_of(server), viewport=PHONE)
    await host.get_by_label("Invite friends").check()
    assert await fits(host)
    await button(host, "Start").click()
    match_id = await match_id_of(host)
    invitation = await host.get_by_label("Invitation for player 2").input_value()
    watching = await host.get_by_label("Link for spectators").input_value()
    assert watching == url_of(server, f"#/watch/{match_id}")
    assert await key_of(host) not in invitation
    assert await fits(host)

    friend, spectator = await asyncio.gather(visit(invitation), visit(watching))
    await friend.get_by_label("Your name").fill(MARKUP)
    await button(friend, "Take the seat").click()
    assert await match_id_of(friend) == match_id
    await button(host, "Draw").click()
    await button(host, "Pass").click()
    await friend.locator(MOVES).first.wait_for()
    view = await server.view(match_id, await key_of(host))

    await shows(spectator, view.revision)
    await expect(spectator.locator(".seats strong").last).to_contain_text(MARKUP)
    assert await spectator.locator("b, img[src=x]").count() == 0
    assert await labels(spectator, ".card:not(.back)") == names_of([view.color_clash.top])
    assert await spectator.evaluate("localStorage.length") == 0

    await spectator.goto(invitation)
    await button(spectator, "Take the seat").click()
    await expect(spectator.get_by_role("alert")).to_contain_text("invitation")

    await host.goto(url_of(server))
    await host.reload()
    await host.locator(".my-matches a", has_text=MARKUP).click()
    await host.reload()
    await expect(host.locator(".hand .card")).to_have_count(8)
    assert await labels(host, ".hand .card") == names_of(view.color_clash.hand)


async def test_the_page_reconnects_when_the_server_comes_back(store_url, visit):
    async with serving(store_url, web=ANY_PORT, ui=True) as server:
        page, match_id, tokens = await seated(server, visit, "web", [{}])
        await button(page, "Draw").click()
        await button(page, "Pass").wait_for()
    await page.get_by_text("Reconnecting").wait_for()
    async with serving(store_url, web=server.addresses["web"], ui=True) as server:
        await expect(page.get_by_text("Reconnecting")).to_be_hidden()
        await button(page, "Pass").click()
        await expect(page.get_by_role("log")).to_contain_text("passed")
        await shows(page, (await server.move(match_id, tokens)).view.revision)
        await expect(page.get_by_role("log").locator("p", has_text="starts")).to_have_count(1)


async def test_a_server_without_guests_asks_for_a_key(start_server, visit):
    server = await start_server(web=ANY_PORT, ui=True, operator_keys=(OPERATOR_KEY,))
    created = await server.CreatePlayer(OPERATOR_KEY, name="Ann")
    page = await visit(url_of(server))
    for key, problem in ("wrong", "unknown"), (OPERATOR_KEY, "needs a player key"):
        await page.get_by_label("Player key").fill(key)
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("alert")).to_contain_text(problem)
    await page.get_by_label("Player key").fill(f" {created.key} ")
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("Your name")).to_have_value("Ann")
    for _ in range(20):
        await page.keyboard.press("Tab")
        if await page.evaluate("document.activeElement.textContent") == "Start":
            break
    await page.keyboard.press("Enter")
    await expect(page.locator(".hand .card")).to_have_count(7)
    await expect(page.locator(".seats strong")).to_contain_text(["Ann", "Computer"])

    await server.RevokePlayer(OPERATOR_KEY, playerId=created.player.id)
    await button(page, "Try again").click()
    await page.get_by_label("Player key").wait_for()


async def test_a_page_on_another_port_can_call_only_if_it_is_listed(start_server, visit):
    async with blank_site() as foreign, blank_site() as listed:
        server = await start_server(web=ANY_PORT, cors_origins=(listed,))
        url = url_of(server, path_of("CreateMatch")[1:])
        create = """([url, mode]) => fetch(url, {
            method: "POST",
            mode,
            headers: { "content-type": "application/json" },
            body: JSON.stringify({ colorClash: {}, seats: [{}, {}] }),
        }).then((reply) => reply.status, () => "blocked")"""

        page = await visit(foreign)
        assert await page.evaluate(create, [url, "cors"]) == "blocked"
        # This one is sent with no preflight, and only its reply is hidden.
        await page.evaluate(create, [url, "no-cors"])
        assert server.metric("arbiter_refusals_total", reason="FOREIGN_ORIGIN") == 2
        assert not (await server.ListMatches()).matches

        await page.goto(listed)
        assert await page.evaluate(create, [url, "cors"]) == 200
        await page.close()
