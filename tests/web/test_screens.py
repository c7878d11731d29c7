"""Every screen fits a phone and a desktop, keeps what matters in sight, and passes axe-core."""

import os
from pathlib import Path

from playwright.async_api import expect

from tests.web.browsing import DECK, ONE_BROWSER, button, fits, pick, resign, seated, shown, url_of

pytestmark = ONE_BROWSER

AXE = Path(__file__).parents[2] / "clients/web/node_modules/axe-core/axe.min.js"
FAULTS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .map(({ id, nodes }) => [id, nodes[0].target[0], nodes[0].failureSummary])"""


async def uncovered(locator):
    """On the screen, with nothing drawn over its middle."""
    return await locator.evaluate("""(one) => {
        const { x, y, width, height } = one.getBoundingClientRect();
        return one.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }""")


async def test_each_screen_fits_and_passes_axe(server, visit):
    faults = {}

    async def check(name, ready):
        await page.locator(ready).first.wait_for()
        if not await page.evaluate("'axe' in window"):
            await page.evaluate(AXE.read_text())
        for width in 1280, 390, 360:
            await page.set_viewport_size({"width": width, "height": 800})
            assert await fits(page), (name, width)
            # To look at them all, name a folder.
            if folder := os.environ.get("SCREENSHOTS"):
                await page.screenshot(path=f"{folder}/{name}-{width}.png")
        if found := await page.evaluate(FAULTS):
            faults[name] = found

    await server.SetMode(mode={"name": "weekend", "colorClash": {}, "ratingPool": "spring"})
    entrants = [{"houseBot": "random", "name": name} for name in ("Ann", "Bo", "Cy", "Dee")]
    created = await server.CreateTournament(
        colorClash={}, name="Cup", matches=3, entrants=entrants, system="TOURNAMENT_SYSTEM_ELIMINATION"
    )
    await server.StartTournament(tournamentId=created.tournament.id)
    page, match_id, _ = await seated(server, visit, "web", [{"houseBot": "strategist"}] * 3)
    await check("table", ".hand")
    await resign(page)
    await check("result", ".ending")
    for name, address, ready in (
        ("replay", f"replay/{match_id}/5", ".open-hand"),
        ("sign-in", "sign-in", "form"),
        ("history", "history/", ".listing"),
        ("tournaments", "tournaments/", ".listing"),
        ("tournament", f"tournament/{created.tournament.id}", ".listing a"),
        ("leaderboard", "leaderboard/clash", "select"),
        ("queue", "quick/game=color-clash", ".spinner"),
        ("not-found", "tournaments/%", "text=not found"),
        ("home", "", "text=weekend"),
    ):
        await page.goto(url_of(server, f"#/{address}"))
        await check(name, ready)
    await button(page, "How to play").last.click()
    await check("how-to-play", ".anatomy")
    await page.goto(url_of(server, "#/deck"))
    await pick(page, *DECK)
    await check("builder", ".links")
    await button(page, "Play the computer").click()
    await button(page, "Next").click()
    await check("battle", ".battle")
    await page.goto(url_of(server, "#/deck"))
    await button(page, "Invite a friend").click()
    await check("waiting", "text=waiting for players")
    await page.goto(await page.get_by_label("Invitation for player 2").input_value())
    await check("invitation", "form")
    assert not faults


async def test_a_battles_story_and_winner_stay_in_sight_and_a_dialog_has_the_keys(server, visit):
    page = await visit(url_of(server, "#/deck"), viewport={"width": 1280, "height": 800})
    await pick(page, *DECK)
    await button(page, "Play the computer").click()
    await button(page, "How to play").click()
    await page.keyboard.press("End")
    await page.get_by_role("button", name="ATK The strength").hover()
    await expect(page.locator(".anatomy .lit")).to_contain_text("24")
    await button(page, "Close").click()
    await shown(page, ".progress", "Step 0 of")

    await button(page, "End").click()
    assert await uncovered(page.locator(".ending h2"))
    await button(page, "Play").click()
    await expect(page.locator(".ending")).to_be_hidden()
    await button(page, "End").click()
    await page.set_viewport_size({"width": 375, "height": 667})
    await button(page, "Start").click()
    await shown(page, ".progress", "Step 0 of")
    assert await uncovered(page.locator(".step .prompt"))


async def test_draw_is_in_sight_at_four_seats_on_a_phone(server, visit):
    page, _, _ = await seated(
        server, visit, "web", [{}] * 3, page={"viewport": {"width": 390, "height": 720}}
    )
    await expect(button(page, "Draw")).to_be_enabled()
    assert await uncovered(button(page, "Draw"))
