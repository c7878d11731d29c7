import re

from playwright.async_api import expect

from tests.relay import relaying
from tests.rpc.web.callers import ANY_PORT
from tests.servers import serving
from tests.web.browsing import ONE_BROWSER, button, pick, resign, seated, shows, url_of

pytestmark = ONE_BROWSER


async def test_a_match_and_the_builder_outlast_an_outage_and_a_move_waits_in_sight(store_url, visit):
    async with serving(store_url, web=ANY_PORT, ui=True) as server:
        table, match_id, tokens = await seated(server, visit, "web", [{}])
        builder = await visit(url_of(server, "#/deck"))
        await builder.locator(".limits").wait_for()
        await button(table, "Draw").click()
        await button(table, "Pass").wait_for()

    await pick(builder, "Cinder Pup", "Kiln Hound")
    await button(table, "Pass").click()
    await expect(table.get_by_text("Sending your move")).to_be_visible()
    notices = [page.get_by_text(re.compile("cannot be reached|Sending")) for page in (table, builder)]
    await expect(notices[1]).to_be_visible()

    async with serving(store_url, web=server.addresses["web"], ui=True) as server:
        await expect(builder.locator(".links")).to_contain_text("Fire link")
        await expect(table.get_by_role("log")).to_contain_text("passed")
        for notice in notices:
            await expect(notice).to_have_count(0)
        await shows(table, (await server.move(match_id, tokens)).view.revision)
        await expect(table.get_by_role("log").locator("p", has_text="starts")).to_have_count(1)


async def test_a_stream_that_stalls_in_silence_is_reopened_within_seconds(server, visit):
    guest = await server.CreateGuest()
    match_id, tokens = await server.create(seats=[{}, {"playerId": guest.player.id}], seed="web")
    async with relaying(server.addresses["web"]) as relay:
        page = await visit(f"http://{relay.address}/#/play/{match_id}", guest.key)
        await page.locator(".hand").wait_for()
        relay.stall()
        moved = await server.move(match_id, tokens)
        await page.locator(f"[data-revision='{moved.view.revision}']").wait_for(timeout=15_000)
        await page.close()


async def test_a_resignation_is_sent_while_a_move_is_being_tried_again(server, visit):
    page, match_id, _ = await seated(server, visit, "web", [{}])
    await page.route("**/SubmitAction", lambda route: route.abort())
    await button(page, "Draw").click()
    await page.get_by_text("Sending your move").wait_for()
    await resign(page)
    await expect(page.locator(".ending")).to_contain_text("resigned")
    assert (await server.view(match_id)).result.winner == 1
