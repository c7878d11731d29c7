from playwright.sync_api import sync_playwright

from arbiter.reports.tournament.page import as_html
from arbiter.reports.tournament.terminal import fault_lines
from arbiter.tournament.plan import Entrant, Kind, Plan, System
from arbiter.tournament.results import Cause, Fault, ResultBatch, Thinking
from arbiter.tournament.schedule import Schedule
from tests.tournament.plans import best_seed_wins, due, shown
from tests.web.browsing import PHONE, chromium_path

NAMES = ["<script>document.title='x'</script>", '"><img src=x>', "[bold]{{ 7 * 7 }}"]
PRINTED = "</pre><b>\x1b[2J"


def hostile_report():
    schedule = Schedule(Plan(tuple(Entrant(name, Kind.PYTHON, "") for name in NAMES), 5, System.ELIMINATION))
    while not schedule.finished:
        fixture = due(schedule)[0]
        faults = [Fault(fixture.match, 2, Cause.CRASH, "<b>why", PRINTED)] if 2 in fixture.entrants else []
        thinking = {max(fixture.entrants): Thinking(10, 0.02, 0.5)}
        schedule.add(ResultBatch(*fixture[:2], [best_seed_wins(fixture)], [10], faults, thinking))
    return shown(schedule, "color-clash", "<b>seed", {2: PRINTED}, lambda key: f"<b>again {key}")


def test_the_report_shows_everything_fetches_nothing_and_keeps_text_as_text():
    chromium = chromium_path()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        fetched = []
        page.on("request", fetched.append)
        page.set_content(as_html(hostile_report()))
        assert page.locator(".plot bdi").all_inner_texts() == NAMES
        assert page.locator("script, img, b").count() == 0 and fetched == []
        dots = [dot.bounding_box()["x"] for dot in page.locator(".plot circle").all()]
        assert dots == sorted(dots, reverse=True) and page.locator(".plot .bar").count() == 9
        assert page.locator(".bracket .won bdi").all_inner_texts() == [NAMES[0], NAMES[1], NAMES[0]]
        assert page.locator(".cross small").all_inner_texts() == ["3-0-0", "0-0-3", "3-0-0", "0-0-3"]
        for text in ("Color Clash", "forfeited 3 matches: crash", "<b>again t1m1", "2.0 ms", "500.0 ms"):
            assert text in page.inner_text("body")


def test_the_plot_keeps_names_whole_and_its_labels_apart_on_a_phone():
    names = ("strategist", "random")
    schedule = Schedule(Plan(tuple(Entrant(name, Kind.HOUSE, name) for name in names), 12))
    while not schedule.finished:
        fixture = due(schedule)[0]
        winner = best_seed_wins(fixture) if fixture.match else 1 - best_seed_wins(fixture)
        schedule.add(ResultBatch(*fixture[:2], [winner], [10]))
    chromium = chromium_path()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport=PHONE)
        page.set_content(as_html(shown(schedule, "clash", "seed", {}, lambda _: "")))
        lines = page.locator(".plot bdi").evaluate_all("all => all.map(one => one.getClientRects().length)")
        boxes = [label.bounding_box() for label in page.locator(".plot text").all()]
    edges = [0, *(edge for box in boxes for edge in (box["x"], box["x"] + box["width"])), PHONE["width"]]
    assert lines == [1, 1]
    assert len(boxes) >= 5 and edges == sorted(edges)


def test_what_a_bot_printed_cannot_drive_the_terminal():
    text = "\n".join(fault_lines(hostile_report()))
    assert "</pre><b>" in text and "\x1b" not in text
