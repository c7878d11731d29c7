"""What a player can learn of Clash's rules from the screen."""

import math
import re

import pytest
from google.protobuf.json_format import MessageToJson
from playwright.async_api import expect

from arbiter.v1.clash_pb2 import COLLAPSE_TIMING_ROUND_END
from tests.rpc.web.callers import ANY_PORT
from tests.servers import serving
from tests.web.browsing import (
    DECK,
    ONE_BROWSER,
    PHONE,
    button,
    fits,
    match_id_of,
    pick,
    saved,
    seated,
    shown,
    url_of,
)

pytestmark = ONE_BROWSER

RANKS = {"hp": 5, "atk": 4, "armor": 3, "mov": 2, "spd": 1, "dodge": 0}
CELLS = "rows => rows.map(row => [...row.querySelectorAll('td')].map(cell => cell.textContent))"
# Takes every step, and reads the order of initiative as each round begins.
READ_ORDERS = """async () => {
    const orders = [];
    while (!document.querySelector(".ending")) {
        document.querySelector(".stepper .primary").click();
        await new Promise((resolve) => setTimeout(resolve));
        if (document.querySelector(".prompt").textContent.startsWith("Round")) {
            orders.push([...document.querySelectorAll(".initiative li")].map((turn) => turn.textContent));
        }
    }
    return orders;
}"""


async def shows_the_tables(page, rules):
    await button(page, "How to play").click()
    await expect(page.locator(".bonuses tbody th").first).to_have_text("Fire")
    rows = await page.locator(".bonuses tbody tr").evaluate_all(CELLS)
    bonuses = [int(cell.replace("\N{MINUS SIGN}", "-")) for row in rows for cell in row]
    assert bonuses == [cell.bonus for cell in rules.affinity_bonuses]
    sizes = {1: "2", 2: "3\N{EN DASH}4", 3: "5"}
    effects = [[str(link.tier), sizes[link.tier], link.effect] for link in rules.link_effects]
    assert await page.locator(".effects tbody tr").evaluate_all(CELLS) == effects
    assert await page.get_by_role("dialog").evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")


@pytest.mark.parametrize("offline", [False, True], ids=["served", "offline"])
async def test_a_battle_shows_its_cards_training_each_rounds_order_and_the_rules_tables(
    server, visit, tmp_path, offline
):
    settings = {"format": {"name": "open"}, "collapse": COLLAPSE_TIMING_ROUND_END}
    match_id, tokens = await server.create(
        clash=settings, seats=[{"name": "Ann"}, {"name": "Bo"}], seed="web"
    )
    plain = [{"cardId": name.lower().replace(" ", "-")} for name in DECK]
    trained = [plain[0] | {"level": 37, "traits": RANKS}, *plain[1:]]
    for token, cards in zip(tokens, (trained, plain[::-1]), strict=True):
        await server.SubmitAction(token, matchId=match_id, decision=1, action={"deck": {"cards": cards}})
    events = [event.clash async for news in server.WatchMatch(matchId=match_id) for event in news.events]
    url = url_of(server, f"#/watch/{match_id}")
    if offline:
        url = saved(MessageToJson((await server.GetRecord(matchId=match_id)).record), tmp_path)
    page = await visit(url, viewport=PHONE, offline=offline)
    await expect(page.locator("main")).to_contain_text("closing up at the round's end")

    faces = [event.fielded.face for event in events if event.HasField("fielded")]
    cards = page.locator(".line-up .tile")
    stats = "Tier {0.tier} · Stage {0.stage}.*MOV {0.mov}SPD {0.spd}Range {0.range}Level {0.level}HP"
    await expect(cards).to_have_text([re.compile(face.name + stats.format(face)) for face in faces])
    hexagon = cards.first.get_by_label("HP 5, ATK 4, Armor 3, MOV 2, SPD 1, Dodge 0")
    corners = (await hexagon.locator(".ranks").get_attribute("points")).split()
    reach = [math.hypot(*map(float, corner.split(","))) for corner in corners]
    assert [5 * (one - reach[-1]) / (reach[0] - reach[-1]) for one in reach] == pytest.approx(
        [*RANKS.values()]
    )

    names = {face.card_id: face.name for face in faces}
    owners = [None, "\u2068Ann\u2069", "\u2068Bo\u2069"]
    orders = [event.round.initiative for event in events if event.HasField("round")]
    assert len(orders) > 1
    assert await page.evaluate(READ_ORDERS) == [
        [f"{turn}{names[card.card_id]}{owners[card.side]}" for turn, card in enumerate(order, 1)]
        for order in orders
    ]
    assert await fits(page)
    await shows_the_tables(page, await server.DescribeRules())


async def test_the_chosen_collapse_reaches_a_table_and_a_quick_match(server, visit):
    page = await visit(url_of(server, "#/deck"))
    await pick(page, *DECK)
    await page.get_by_label("Survivors close up").select_option("At the round's end")
    await button(page, "Play the computer").click()
    match = (await server.GetMatch(matchId=await match_id_of(page))).match
    assert match.clash.collapse == COLLAPSE_TIMING_ROUND_END

    await button(page, "End").click()
    await page.get_by_role("link", name="Play again").click()
    await button(page, "Quick match").click()
    await shown(page, ".panel", "closing up at the round's end")
    settings = {"collapse": COLLAPSE_TIMING_ROUND_END}
    *_, last = [news async for news in server.QuickMatch(clash=settings, waitForJoins=True)]
    assert await match_id_of(page) == last.seating.match.id


async def test_a_private_matchs_builder_keeps_its_catalog_through_a_restart_with_another(store_url, visit):
    async with serving(store_url, web=ANY_PORT, ui=True) as server:
        page, _, _ = await seated(server, visit, "web", [{"houseBot": "random"}], clash={}, noSpectators=True)
        await pick(page, *DECK[:3])

    stats = {"tier": 0, "stage": 1, "hp": 9, "raw_atk": 100, "raw_spd": 0, "armor": 0, "mov": 1, "range": 0}
    catalog = [{"id": f"new-{number}", "affinity": "none", "dodge": 0, **stats} for number in range(5)]
    async with serving(
        store_url, web=server.addresses["web"], ui=True, house_settings={"clash": {"catalog": catalog}}
    ):
        await page.reload()
        await pick(page, *DECK[3:])
        await expect(page.locator(".limits")).to_contain_text("Cards 5 / 5")
        assert "".join(await page.locator(".faults").all_text_contents()) == ""
        await page.get_by_label("Level").first.fill("26")
        await expect(page.locator(".limits .over")).to_have_text("Levels 26 / 25")
        await page.get_by_label("Level").first.fill("25")
        await button(page, "Field this deck").click()
        await expect(page.locator(".side").last.locator(".card-name")).to_have_text(DECK)
