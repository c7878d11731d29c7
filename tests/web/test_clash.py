import re

from playwright.async_api import expect

from tests.web.browsing import ONE_BROWSER, PHONE, button, fits, labels, match_id_of, pick, url_of

pytestmark = ONE_BROWSER

DECK = ["Cinder Pup", "Kiln Hound", "Wick Moth", "Clover Fawn", "Thicket Stag"]
# Takes every step with the Next button, and reads each.
READ_STEPS = """async () => {
    const steps = [];
    while (!document.querySelector(".ending")) {
        document.querySelector(".stepper .primary").click();
        await new Promise((resolve) => setTimeout(resolve));
        steps.push({
            sum: document.querySelector(".arithmetic")?.textContent,
            target: document.querySelector(".target progress")?.value,
            lane: document.querySelector(".target")?.className.match(/lane-(.)/)[1],
        });
    }
    return steps;
}"""
# The words of cards' names that lie on more than one line.
BROKEN_WORDS = """names => names.flatMap((name) => {
    const walker = document.createTreeWalker(name, NodeFilter.SHOW_TEXT), broken = [];
    for (let text; (text = walker.nextNode()); ) {
        for (const word of text.data.matchAll(/\\w+/g)) {
            const range = new Range();
            range.setStart(text, word.index);
            range.setEnd(text, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    }
    return broken;
})"""


async def test_an_unfinished_deck_shows_no_fault_and_cannot_be_played(server, visit):
    page = await visit(url_of(server, "#/deck"))
    await expect(page.locator(".limits")).to_be_visible()
    assert await page.locator(".faults").inner_text() == ""
    await expect(button(page, "Play the computer")).to_be_disabled()


async def test_no_cards_name_breaks_inside_a_word_on_a_phone(server, visit):
    page = await visit(url_of(server, "#/deck"), viewport=PHONE)
    names = page.locator(".catalog .face strong")
    await expect(names).to_have_count(60)
    assert await names.evaluate_all(BROKEN_WORDS) == []

    cards = (await server.ListCatalog()).cards
    longest = sorted(cards, key=lambda card: -max(map(len, card.name.split())))[:10]
    caps = {"name": "open", "maxStage3Cards": 5}
    match_id, tokens = await server.create(clash={"format": caps})
    for token, five in zip(tokens, (longest[:5], longest[5:]), strict=True):
        deck = {"cards": [{"cardId": card.id} for card in five]}
        await server.SubmitAction(token, matchId=match_id, decision=1, action={"deck": deck})
    await page.goto(url_of(server, f"#/watch/{match_id}"))
    names = page.locator(".fighter strong")
    await expect(names).to_have_count(10)
    assert await names.evaluate_all(BROKEN_WORDS) == []


async def test_a_deck_is_built_and_its_battle_stepped_through_on_a_phone(server, visit):
    page = await visit(url_of(server), viewport=PHONE)
    await page.get_by_role("link", name="Build a deck").click()
    await pick(page, *DECK)
    links = page.locator(".links strong")
    await expect(links).to_have_text(["Fire link, tier 2", "Nature link, tier 1"])
    moth = page.get_by_role("listitem", name="Wick Moth")
    await button(moth, "Move to the lane after").press("Enter")
    await expect(links).to_have_text(["Fire link, tier 1"])
    await page.keyboard.press("Enter")
    await expect(links).to_have_text(["Fire link, tier 1", "Nature link, tier 1"])

    await moth.get_by_label("Level").fill("26")
    await expect(page.locator(".limits .over")).to_have_text("Levels 26 / 25")
    await expect(page.locator(".faults")).to_contain_text("25")
    await expect(button(page, "Play the computer")).to_be_disabled()
    await moth.get_by_label("Level").fill("25")
    [face] = (await server.GetFaces(cards=[{"cardId": "wick-moth", "level": 25}])).faces
    await expect(moth).to_contain_text(f"HP {face.hp}")
    assert await fits(page)

    await page.reload()
    await button(page, "Play the computer").click()
    match_id = await match_id_of(page)
    await expect(button(page, "Field this deck")).to_be_in_viewport()
    assert await labels(page, ".lanes > li") == [*DECK[:2], *DECK[3:], DECK[2]]
    await button(page, "Field this deck").click()

    await expect(button(page, "Next")).to_be_focused()
    for key in "Enter", "ArrowRight", "ArrowRight", "ArrowLeft":
        await page.keyboard.press(key)
    await expect(page.locator(".progress")).to_contain_text("Step 2 of")
    await page.reload()
    await expect(page.locator(".progress")).to_contain_text("Step 2 of")
    assert await fits(page)

    await button(page, "Start").click()
    steps = [step for step in await page.evaluate(READ_STEPS) if step["sum"]]
    events = [event.clash async for news in server.WatchMatch(matchId=match_id) for event in news.events]
    hits = [event.hit for event in events if event.HasField("hit")]
    assert hits
    for step, hit in zip(steps, hits, strict=True):
        terms = re.sub("[A-Za-z ]", "", step["sum"]).replace("\N{MINUS SIGN}", "-").split("=")
        sums = [sum(map(int, re.findall(r"[+-]?\d+", part))) for part in terms]
        assert sums == [hit.atk + hit.affinity_bonus, hit.damage, hit.damage]
        assert (step["target"], step["lane"]) == (hit.hp, str(hit.defender.lane))
    result = (await server.view(match_id)).result
    verdict = ["You win", "Computer"][result.winner] if result.HasField("winner") else "A draw"
    await expect(page.locator(".ending h2")).to_contain_text(verdict)


async def test_a_quick_match_keeps_a_deck_sealed_until_both_are_in(server, visit):
    page = await visit(url_of(server, "#/deck"))
    await pick(page, *DECK)
    await button(page, "Quick match").click()
    await expect(page.get_by_role("status")).to_contain_text("1 player waiting")
    *_, last = [news async for news in server.QuickMatch(clash={}, waitForJoins=True)]
    match_id, token = last.seating.match.id, last.seating.seat_token
    await server.JoinMatch(token, matchId=match_id)
    await button(page, "Field this deck").click()
    await page.get_by_role("heading", name="Waiting for the decks").wait_for()
    view = await server.view(match_id, token)
    deck = {"cards": [{"cardId": name.lower().replace(" ", "-")} for name in reversed(DECK)]}
    await server.SubmitAction(token, matchId=match_id, decision=view.decision, action={"deck": deck})
    await expect(page.locator(".fighter strong")).to_have_text([*reversed(DECK), *DECK])
