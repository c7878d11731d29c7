import re
from base64 import b64decode

import pytest
from playwright.async_api import expect

from arbiter.analysis.luck import swings
from arbiter.match.inputs import Abort, AbortCause, Leave, LeaveCause
from arbiter.match.replay import steps
from arbiter.reports.replay.page import replay_html, shared_files
from arbiter.wire.record import record_to_json
from tests.records import page_data, played
from tests.web.browsing import ONE_BROWSER, PHONE, button, fits, names_of, saved

pytestmark = ONE_BROWSER

MARKUP = "</script><!--<img src=x onerror=alert(1)>"
READ_HANDS = "hands => hands.map(hand => [...hand.querySelectorAll('.card')].map(card => card.ariaLabel))"


async def test_one_file_steps_by_keyboard_through_every_hand_on_a_phone(visit, tmp_path):
    record = played(names=(MARKUP, "W" * 64, ""), then=Leave(1), after=5)
    page = await visit(saved(record_to_json(record), tmp_path), viewport=PHONE, offline=True)
    await expect(page.locator(".open-hand h2")).to_contain_text([MARKUP, "W" * 64, "Player 3"])
    assert await page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    for (referee, _), _ in zip(steps(record), range(12), strict=False):
        await expect(page.locator(".progress")).to_contain_text(f"Decision {referee.decision} of")
        hands = [names_of(referee.position.view(seat).hand) for seat in range(3)]
        assert await page.locator(".open-hand").evaluate_all(READ_HANDS) == [*filter(None, hands)]
        assert await fits(page)
        await page.keyboard.press("ArrowRight")
    await page.keyboard.press("End")
    await expect(page.locator(".ending")).to_contain_text("resigned")
    await page.keyboard.press("ArrowLeft")
    await expect(page.locator(".ending")).to_be_hidden()


async def test_many_pages_share_one_script_and_none_holds_a_forfeits_note(visit, tmp_path):
    fault = Leave(0, LeaveCause.BOT_FAULT, "Traceback: /home/ann/bot.py")
    endings = {
        "wins": played("clash"),
        "its bot failed": played("clash", then=fault),
        "An operator ended": played(then=Abort(AbortCause.OPERATOR), after=2),
    }
    for name, text in shared_files().items():
        (tmp_path / name).write_text(text)
    page = await visit("about:blank", viewport=PHONE)
    for number, (ending, record) in enumerate(endings.items()):
        file = tmp_path / f"{number}.html"
        file.write_text(html := replay_html(record, {"Back": "index.html"}))
        assert len(html) < len(shared_files()["replay.js"]) / 2
        assert "/home" not in html + str([b64decode(step) for step in page_data(html)["steps"]])
        await page.goto(file.as_uri())
        if ending != "its bot failed":
            await button(page, "End").click()
        await expect(page.locator(".ending")).to_contain_text(ending)
        await expect(page.get_by_role("link", name="Back")).to_have_attribute("href", "index.html")
        assert await fits(page)


async def test_each_seats_chance_is_charted_and_a_click_goes_to_that_decision(visit, tmp_path):
    record = played(names=(MARKUP, "bo"), then=Leave(1), after=6)
    page = await visit(saved(record_to_json(record), tmp_path), viewport=PHONE, offline=True)
    captions = page.locator(".chances figcaption")
    (chances, luck), (after, later_luck), *_ = swings(record)
    await expect(captions).to_contain_text([MARKUP, "bo"])
    shown = await captions.last.inner_text()
    assert [int(number) for number in re.findall(r"-?\d+", shown)[:3]] == pytest.approx(
        [100 * chances[1], 100 * (after[1] - later_luck[1] - chances[1]), 100 * luck[1]], abs=0.51
    )
    chart = page.locator(".chances svg").last
    await chart.click(position={"x": (await chart.bounding_box())["width"] - 3, "y": 9})
    await expect(captions.last).to_contain_text(re.compile(r"bo.? 0%"))
    await page.keyboard.press("Home")
    await page.get_by_role("button", name="Costliest choice").last.click()
    cost = (await page.get_by_role("button", name="Costliest choice").last.inner_text()).split()[-1]
    await expect(captions.last).to_contain_text(f"this choice {cost}")
    await page.reload()
    await expect(captions.last).to_contain_text(f"this choice {cost}")
    assert await fits(page)
