import re

from playwright.async_api import expect

from tests.web.browsing import ONE_BROWSER, PHONE, fits, shown, url_of

pytestmark = ONE_BROWSER

MARKUP = "<img src=x onerror=alert(1)><b>Bo</b>"


async def test_a_tournament_is_followed_to_its_winner_and_leads_to_its_replays(server, visit):
    entrants = [{"houseBot": "random", "name": name} for name in (MARKUP, "W" * 64, "Cy")]
    created = await server.CreateTournament(
        colorClash={}, name="Cup", matches=4, entrants=entrants, system="TOURNAMENT_SYSTEM_SWISS"
    )
    page = await visit(url_of(server, "#/tournaments"), viewport=PHONE)
    await page.get_by_role("link", name="Cup").click()
    await shown(page, ".panel", MARKUP)
    await server.StartTournament(tournamentId=created.tournament.id)
    await shown(page, "[role=status]", "Finished Swiss")
    report = (await server.GetTournament(tournamentId=created.tournament.id)).tournament.report
    await expect(page.locator("tbody th bdi")).to_have_text([row.name for row in report.standings])
    results = ["\N{EN DASH}".join(map(str, [row.wins, row.draws, row.losses])) for row in report.standings]
    await expect(page.locator("tbody td:last-child")).to_have_text(results)
    await shown(page, "h3", report.winners[0])
    await expect(page.locator(".rounds h3")).to_have_count(len(report.rounds))
    await page.get_by_text("Ties go to Buchholz").wait_for()
    await expect(page.locator(".listing a[href*=replay]")).to_have_count(report.matches)
    assert await fits(page)
    await page.locator(".listing a").first.click()
    await expect(page.locator(".open-hand .card")).to_have_count(14)


async def test_a_live_match_of_a_bracket_can_be_watched(server, visit):
    entrants = [{"playerId": (await server.CreatePlayer(name=name)).player.id} for name in ("Ann", "Bo")]
    created = await server.CreateTournament(
        colorClash={}, matches=1, entrants=entrants, system="TOURNAMENT_SYSTEM_ELIMINATION"
    )
    await server.StartTournament(tournamentId=created.tournament.id)
    page = await visit(url_of(server, f"#/tournament/{created.tournament.id}"))
    await shown(page, "h2", "Bracket")
    await page.locator(".listing a[href*=watch]", has_text=re.compile("against")).click()
    await page.get_by_text("Spectating").wait_for()
