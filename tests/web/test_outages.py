import re

from playwright.async_api import expect

from tests.rpc.web.callers import ANY_PORT
from tests.servers import serving
from tests.web.browsing import ONE_BROWSER, button, pick, seated, shows, url_of

pytestmark = ONE_BROWSER


async def test_a_match_and_the_builder_outlast_a_long_outage_and_a_move_waits_in_sight(store_url, visit):
    async with serving(store_url, web=ANY_PORT, ui=True) as server:
        table, match_id, tokens = await seated(server, visit, "web", [{}])
        builder = await visit(url_of(server, "#/deck"))
        await builder.clock.install()
        await builder.locator(".limits").wait_for()
        await button(table, "Draw").click()
        await button(table, "Pass").wait_for()

    await pick(builder, "Cinder Pup", "Kiln Hound")
    await button(table, "Pass").click()
    await expect(table.get_by_text("Sending your move")).to_be_visible()
    for _ in range(10):
        async with builder.expect_event("requestfailed"):
            await builder.clock.run_for(3000)
    notices = [page.get_by_text(re.compile("cannot be reached|Sending")) for page in (table, builder)]
    await expect(notices[1]).to_be_visible()

    async with serving(store_url, web=server.addresses["web"], ui=True) as server:
        await expect(builder.locator(".links")).to_contain_text("Fire link")
        await expect(table.get_by_role("log")).to_contain_text("passed")
        for notice in notices:
            await expect(notice).to_have_count(0)
        await shows(table, (await server.move(match_id, tokens)).view.revision)
        await expect(table.get_by_role("log").locator("p", has_text="starts")).to_have_count(1)
