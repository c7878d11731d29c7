import re

from playwright.async_api import expect

from tests.rpc.web.callers import ANY_PORT
from tests.web.browsing import (
    DECK,
    ONE_BROWSER,
    PHONE,
    button,
    double_tap,
    fits,
    hide,
    labels,
    match_id_of,
    pick,
    seated,
    url_of,
)

pytestmark = ONE_BROWSER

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
    assert await page.locator(".in-sight .faults").inner_text() == ""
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
    await expect(page.locator(".in-sight .faults")).to_contain_text("25")
    await expect(button(page, "Play the computer")).to_be_disabled()
    await moth.get_by_label("Level").fill("25")
    [face] = (await server.GetFaces(cards=[{"cardId": "wick-moth", "level": 25}])).faces
    await expect(moth).to_contain_text(f"HP {face.hp}")
    assert await fits(page)

    await page.reload()
    await button(page, "Play the computer").click()
    match_id = await match_id_of(page)
    await expect(page.locator(".side").last.locator(".card-name")).to_have_text(
        [*DECK[:2], *DECK[3:], DECK[2]]
    )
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
        terms = re.sub("to reach 1|[A-Za-z ]", "", step["sum"]).replace("\N{MINUS SIGN}", "-").split("=")
        sums = [sum(map(int, re.findall(r"[+-]?\d+", part))) for part in terms]
        assert sums == [hit.hit, hit.damage, hit.damage]
        assert (step["target"], step["lane"]) == (hit.hp, str(hit.defender.lane))
    result = (await server.view(match_id)).result
    verdict = ["You win", "Computer"][result.winner] if result.HasField("winner") else "A draw"
    await expect(page.locator(".ending h2")).to_contain_text(verdict)


async def test_a_hidden_tab_fields_the_deck_chosen_for_a_quick_match_which_stays_sealed(server, visit):
    page = await visit(url_of(server, "#/deck"))
    await pick(page, *DECK)
    await button(page, "Quick match").click()
    await expect(page.get_by_text("60 s to field a deck")).to_contain_text("forfeits")
    await hide(page)
    await expect(page.locator("main [role=status]")).to_contain_text("1 player waiting")
    *_, last = [news async for news in server.QuickMatch(clash={}, waitForJoins=True)]
    match_id, token = last.seating.match.id, last.seating.seat_token
    await server.JoinMatch(token, matchId=match_id)
    await expect(page.locator(".panel .badge:not(.clock)")).to_have_text(["Sealed", "Choosing"])
    view = await server.view(match_id, token)
    deck = {"cards": [{"cardId": name.lower().replace(" ", "-")} for name in reversed(DECK)]}
    await server.SubmitAction(token, matchId=match_id, decision=view.decision, action={"deck": deck})
    await expect(page.locator(".fighter strong")).to_have_text([*reversed(DECK), *DECK])


async def test_a_card_out_of_range_is_marked_alone_and_what_is_typed_is_never_rewritten(server, visit):
    page = await visit(url_of(server, "#/deck"))
    await pick(page, *DECK)
    pup, hound = (page.get_by_role("listitem", name=name) for name in DECK[:2])
    await pup.get_by_label("Level").fill("20")
    await hound.get_by_label("Level").fill("101")
    await expect(hound.locator(".faults")).to_contain_text("101")
    assert await labels(page, ".at-fault") == ["Kiln Hound"]
    [face] = (await server.GetFaces(cards=[{"cardId": "cinder-pup", "level": 20}])).faces
    await expect(pup).to_contain_text(f"HP {face.hp}")

    await hound.get_by_label("Level").clear()
    await hound.get_by_label("Level").press_sequentially("1.5")
    await expect(hound.get_by_role("alert")).to_contain_text("whole number")
    await expect(page.locator(".limits")).to_contain_text("Levels 21 / 25")
    await expect(hound.get_by_label("Level")).to_have_value("1.5")
    await expect(button(page, "Play the computer")).to_be_disabled()
    await button(hound, "Remove").click()
    await pick(page, "Kiln Hound")
    await expect(button(page, "Play the computer")).to_be_enabled()


async def test_on_a_phone_the_limits_stay_in_sight_and_a_double_tap_removes_one_card(server, visit):
    page = await visit(url_of(server, "#/deck"), viewport=PHONE)
    await pick(page, *DECK[:4])
    await page.locator(".catalog button").last.click()
    await expect(page.locator(".limits")).to_be_in_viewport(ratio=1)
    async for _ in double_tap(page, button(page, "Remove").first):
        await expect(page.locator(".limits")).to_contain_text("Cards 4 / 5")
    assert (await labels(page, ".lanes > li"))[:3] == DECK[1:4]
    await expect(page.locator(".limits")).to_be_in_viewport(ratio=1)


async def test_the_format_is_kept_through_a_reload_and_for_playing_again(server, visit):
    page = await visit(url_of(server, "#/deck"))
    await pick(page, *DECK)
    await page.get_by_label("Format").select_option("Open")
    await page.get_by_label("Level").first.fill("100")
    await page.reload()
    await button(page, "Play the computer").click()
    await button(page, "End").click()
    await page.get_by_role("link", name="Play again").click()
    await expect(page.locator(".limits")).to_contain_text("Levels 100 / 500")


async def test_a_clock_warns_and_a_forfeit_names_its_cause(server, visit):
    page, _, _ = await seated(
        server, visit, "web", [{"houseBot": "random"}], clash={}, clock={"decisionMs": 100}
    )
    await expect(page.locator(".ending")).to_contain_text("ran out of time, and forfeited")
    page, _, _ = await seated(server, visit, "web", [{}], clash={}, clock={"decisionMs": 600_000})
    await expect(page.get_by_text("600 s to field a deck")).to_contain_text("forfeits")
    await page.evaluate("() => { const now = performance.now(); performance.now = () => now + 595_000 }")
    await expect(page.get_by_role("alert")).to_have_text("Your time is running out.")


async def mirror_battle(start_server, visit, viewport, **stats):
    """A spectator's page of a battle between the same five cards, in opposite orders."""
    plain = {"tier": 0, "stage": 1, "raw_spd": 0, "mov": 1, "range": 0, "dodge": 0, **stats}
    affinities = ["fire", "air", "none", "water", "earth"]
    catalog = [
        {"id": name, "name": f"{name.title()} Trebuchet", "affinity": name, **plain} for name in affinities
    ]
    server = await start_server(web=ANY_PORT, ui=True, house_settings={"clash": {"catalog": catalog}})
    match_id, tokens = await server.create(clash={}, seats=[{"name": "Ann"}, {"name": "Bo"}], seed="web")
    for token, ids in zip(tokens, (affinities, affinities[::-1]), strict=True):
        deck = {"cards": [{"cardId": name} for name in ids]}
        await server.SubmitAction(token, matchId=match_id, decision=1, action={"deck": deck})
    page = await visit(url_of(server, f"#/watch/{match_id}"), viewport=viewport, has_touch=True)
    await button(page, "Next").wait_for()
    return page


async def test_twenty_taps_on_one_spot_are_twenty_steps_that_name_owners_and_the_minimum(start_server, visit):
    page = await mirror_battle(start_server, visit, {"width": 390, "height": 844}, hp=9, raw_atk=100, armor=0)
    box, told = await button(page, "Next").bounding_box(), set()
    for step in range(1, 21):
        await page.touchscreen.tap(box["x"] + 20, box["y"] + 20)
        await expect(page.locator(".progress")).to_contain_text(f"Step {step} of")
        told.add(re.sub("[\u2068\u2069]", "", await page.locator(".step").text_content()))
    assert any(step.startswith("Ann's None Trebuchet hits Bo's None Trebuchet.") for step in told)
    assert any("1 ATK \N{MINUS SIGN} 2 affinity + 2 to reach 1 = 1 hit" in step for step in told)

    await button(page, "End").click()
    await expect(page.locator(".ending h2")).to_be_focused()
    assert await button(page, "Next").bounding_box() == box
    await page.keyboard.press("ArrowLeft")
    await expect(page.locator(".ending")).to_be_hidden()


async def test_five_digit_stats_are_legible_on_a_phone(start_server, visit):
    page = await mirror_battle(start_server, visit, PHONE, hp=9999, raw_atk=100_000, raw_spd=1000, armor=9999)
    for _ in range(3):
        await button(page, "Next").click()
    await expect(page.locator(".arithmetic")).to_contain_text("11000 ATK")
    assert await page.locator(".battle").evaluate_all(BROKEN_WORDS) == []
    sizes = "all => all.map(one => parseFloat(getComputedStyle(one).fontSize))"
    assert min(await page.locator(".battle *").evaluate_all(sizes)) >= 12
    assert await page.locator(".fighter").evaluate_all(
        "all => all.every(one => one.scrollWidth <= one.clientWidth)"
    )
    assert await fits(page)


async def test_a_chosen_deck_that_is_refused_can_be_mended_and_the_refusal_then_goes(server, visit):
    page = await visit(url_of(server, "#/deck"))
    await pick(page, *DECK[:4])
    await page.goto(url_of(server, "#/quick/game=clash&fill=1"))
    await page.get_by_role("alert").wait_for()
    await pick(page, DECK[4])
    await expect(page.get_by_role("alert")).to_be_hidden()
    await button(page, "Field this deck").click()
    await expect(page.locator(".fighter")).to_have_count(10)
