import re

from playwright.async_api import expect

from arbiter.v1.mode_service_pb2 import Mode, SetModeRequest
from tests.web.browsing import DECK, ONE_BROWSER, button, pick, shown, url_of

pytestmark = ONE_BROWSER

IDS = [name.lower().replace(" ", "-") for name in DECK]


async def test_a_season_is_played_with_owned_cards_and_its_leaderboard_shows_the_player(server, visit):
    ann, bo = [await server.CreatePlayer(name=name) for name in ("Ann", "Bo")]
    await server.SetMode(mode={"name": "ranked", "clash": {}, "ratingPool": "spring", "ownedCardsOnly": True})
    for player in ann, bo:
        await server.SetCollection(playerId=player.player.id, cards=[{"cardId": card} for card in IDS])
    page = await visit(url_of(server), ann.key)
    await page.get_by_role("link", name="ranked").click()
    await expect(page.locator(".catalog button")).to_have_count(5)
    await pick(page, *DECK)
    await button(page, "Play ranked").click()
    await shown(page, ".panel", "1 player waiting")
    *_, last = [news async for news in server.QuickMatch(bo.key, mode="ranked")]
    await page.get_by_text("Sealed", exact=True).wait_for()
    await server.Resign(bo.key, matchId=last.seating.match.id)
    await expect(page.locator(".ending")).to_contain_text("in place 1")
    await page.get_by_role("link", name="Leaderboard").click()
    await expect(page.get_by_label("Season")).to_have_value("spring")
    await expect(page.locator("[aria-current=true] th")).to_have_text("Ann")


async def test_an_open_builder_shows_changed_cards_and_says_which_were_withdrawn(server, visit):
    cards = list((await server.ListCatalog(pageSize=200)).cards)

    def offer(cards):
        mode = Mode(name="event", clash={"catalog": cards})
        return server.SetMode("", SetModeRequest(mode=mode))

    await offer(cards)
    page = await visit(url_of(server, "#/deck/event"))
    await pick(page, "Cinder Pup", "Kiln Hound")
    next(card for card in cards if card.id == "kiln-hound").name = "Kiln Wolf"
    await offer([card for card in cards if card.id != "cinder-pup"])
    await page.get_by_text(re.compile("have been updated.*left out: cinder-pup")).wait_for()
    await expect(page.locator(".lanes")).to_contain_text("Kiln Wolf")
