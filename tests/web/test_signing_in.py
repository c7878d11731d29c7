import re

import pytest
from playwright.async_api import expect

from arbiter.runtime.policy import Policy
from tests.rpc.web.callers import ANY_PORT
from tests.servers import OPERATOR_KEY
from tests.web.browsing import ONE_BROWSER, button, shown, sign_in, url_of

pytestmark = ONE_BROWSER


@pytest.fixture
def keyed(start_server):
    return lambda **config: start_server(web=ANY_PORT, ui=True, operator_keys={OPERATOR_KEY: ""}, **config)


async def test_a_guest_signs_in_with_a_key_and_sees_who_they_are(keyed, visit):
    server = await keyed(guests=True)
    page = await visit(url_of(server))
    await expect(page.locator(".you")).to_contain_text("Guest")
    await page.get_by_role("link", name="Sign in", exact=True).click()
    await sign_in(page, (await server.CreatePlayer(OPERATOR_KEY, name="Ann")).key)
    await expect(page.locator(".you")).to_have_text("Ann")
    await expect(page.get_by_label("Your name")).to_have_value("Ann")


async def test_a_private_matchs_link_leads_its_player_through_a_sign_in(keyed, visit):
    server = await keyed(policy=Policy(private_matches=True))
    ann = await server.CreatePlayer(OPERATOR_KEY, name="Ann")
    match_id, _ = await server.create(OPERATOR_KEY, seats=[{"playerId": ann.player.id}, {}])
    page = await visit(url_of(server, f"#/watch/{match_id}"))
    await page.get_by_role("link", name="Sign in with a key").click()
    await sign_in(page, ann.key)
    await expect(page.locator(".hand .card")).to_have_count(7)


async def test_a_dead_key_is_told_and_nothing_of_its_player_passes_to_the_next(keyed, visit):
    server = await keyed(guests=True)
    ann, bo = [await server.CreatePlayer(OPERATOR_KEY, name=name) for name in ("Ann", "Bo")]
    page = await visit(url_of(server), ann.key)
    await expect(page.get_by_label("Your name")).to_have_value("Ann")
    await server.RevokePlayer(OPERATOR_KEY, playerId=ann.player.id)
    await page.reload()
    await shown(page, "h2", "Your key no longer works")

    await sign_in(page, bo.key)
    await button(page, "Start").click()
    await expect(page.locator(".seats strong")).to_contain_text(["Bo", "Computer"])

    await page.goto(url_of(server))
    await button(page, "Sign out").click()
    await button(page, "Yes, sign out").click()
    await button(page, "Play as a new guest").click()
    await page.reload()
    await expect(page.locator(".you")).to_contain_text(re.compile("Player .{4} Guest"))
    await expect(page.locator(".listing li")).to_have_count(0)
