import asyncio
import json
import re
import shlex
import time

from click.testing import CliRunner
from playwright.async_api import expect

from arbiter.cli import verify
from arbiter.v1.color_clash_pb2 import Move
from tests.servers import eventually
from tests.web.browsing import (
    MOVES,
    ONE_BROWSER,
    PHONE,
    button,
    double_tap,
    first_frames,
    fits,
    key_of,
    labels,
    match_id_of,
    names_of,
    resign,
    seated,
    shows,
    url_of,
)

pytestmark = ONE_BROWSER

SHAPES = {"Ember": "Circle", "Lagoon": "Diamond", "Citrus": "Triangle", "Orchid": "Star"}
# All that the table shows, read in one go.
READ_TABLE = """() => {
    const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
    const texts = (selector) => all(selector, (one) => one.textContent.trim());
    return {
        hand: all(".hand .card", (card) => card.ariaLabel),
        glowing: all(".playable .card", (card) => card.ariaLabel),
        shapes: all(".card [data-shape]", (shape) => [shape.parentNode.ariaLabel, shape.dataset.shape]),
        top: all(".discard .card", (card) => card.ariaLabel),
        pile: texts(".pile:not(.discard) > span"),
        penalty: texts(".penalty"),
        direction: texts(".direction"),
        last: all(".seats li", (seat) => seat.textContent.includes("Last card")),
    };
}"""


async def test_a_match_is_played_to_its_end_by_keyboard_on_a_phone(server, visit):
    page, match_id, tokens = await seated(
        server, visit, "web-32", [{"name": "W" * 64}], page={"viewport": PHONE}, clock={"decisionMs": 600_000}
    )
    played_by = {entry.move: entry.card for entry in (await server.DescribeCards()).moves}
    met = set()
    await expect(page.get_by_role("timer")).to_have_text(re.compile(r"^(10|[7-9]):\d\d$"))

    while not (view := await server.view(match_id, tokens[0])).HasField("result"):
        if view.to_act != [0]:
            await server.move(match_id, tokens)
            continue
        table = view.color_clash
        await shows(page, view.revision)
        await expect(page.locator(".hand")).to_be_focused()
        shown = await page.evaluate(READ_TABLE)
        playable = {played_by[move] for move in table.legal_moves}
        assert all(SHAPES[name.split()[0]] == shape for name, shape in shown.pop("shapes"))
        assert shown == {
            "hand": names_of(table.hand),
            "glowing": names_of(card for card in table.hand if card in playable),
            "top": names_of([table.top]),
            "pile": [f"{table.draw_pile_size} cards"],
            "penalty": [f"Penalty +{table.penalty}"] if table.penalty else [],
            "direction": ["← Play goes left" if table.reversed else "Play goes right →"],
            "last": [seat in table.last_card_seats for seat in (0, 1)],
        }
        assert await fits(page)
        met |= {name for name in ("penalty", "last_card_seats", "has_drawn") if getattr(table, name)}

        await page.keyboard.press("Tab")
        await page.keyboard.press("Enter")
        if Move.Name(table.legal_moves[0]).startswith(("MOVE_PRISM", "MOVE_STORM")):
            await expect(page.get_by_role("dialog").get_by_role("button")).to_have_text([*SHAPES, "Cancel"])
            await page.keyboard.press("Enter")
            met.add("color picker")
        await past(server, match_id, view.decision)

    assert met == {"penalty", "last_card_seats", "has_drawn", "color picker"}
    await expect(page.locator(".ending h2")).to_contain_text("W" * 64)
    await expect(page.locator(".ending h2")).to_be_focused()
    assert await labels(page, ".score") == ["0 of 1 hand won", "1 of 1 hand won"]
    assert await fits(page)


async def past(server, match_id, decision):
    async def moved():
        view = await server.view(match_id)
        return view.decision != decision or view.HasField("result")

    await eventually(moved)


async def test_on_one_device_no_hand_reaches_the_page_until_its_player_asks(server, visit):
    page = await visit(url_of(server))
    keyed = []
    page.on("request", lambda call: "authorization" in call.headers and keyed.append(call.url.split("/")[-1]))
    sockets = first_frames(page)
    await page.get_by_label("Your name").fill("Ann")
    await page.get_by_label("2 players, 1 device").check()
    await page.get_by_label("Second player").fill("Bo")
    await expect(page.get_by_label("Computer players").locator("option")).to_have_text(["0", "1", "2"])
    await page.get_by_label("Computer players").select_option("2")
    await button(page, "Start").click()
    match_id, key = await match_id_of(page), await key_of(page)
    await button(page, "Show my cards").wait_for()
    assert "GetMatch" not in keyed

    # The deal is random, but three turns are too few for a house bot to shed seven cards.
    for turn in range(3):
        # The computers may send the turn straight back, and only a reload is sure to hide that hand.
        if turn == 2:
            await page.reload()
        await button(page, "Show my cards").wait_for()
        [seat] = (await server.view(match_id)).to_act
        await expect(page.locator(".hand-over h2")).to_contain_text(["Ann", "Bo"][seat])
        view = (await server.GetMatch(key, matchId=match_id, seat=seat)).view
        assert await labels(page, ".card:not(.back)") == names_of([view.color_clash.top])
        assert not re.search(r"drew [A-Z]", await page.content())

        await page.keyboard.press("Tab")
        await page.keyboard.press("Enter")
        await page.locator(MOVES).first.wait_for()
        assert await labels(page, ".hand .card") == names_of(view.color_clash.hand)
        await page.locator(".other-move").click()
        if not view.color_clash.penalty:
            await button(page, "Pass").click()
            await past(server, match_id, view.decision + 1)
    assert {json.dumps(json.loads(first)) for path, first in sockets if path == "WatchMatch"} == {"{}"}


async def test_two_browsers_meet_in_a_quick_match_whose_record_verifies(server, visit, tmp_path, monkeypatch):
    ann, bo = pages = await asyncio.gather(visit(url_of(server)), visit(url_of(server)))

    async def queue(page):
        await page.get_by_label("Quick match").check()
        await button(page, "Start").click()

    await queue(ann)
    await expect(ann.locator("main [role=status]")).to_contain_text("1 player waiting")
    await ann.get_by_role("link", name="Cancel").click()
    await eventually(lambda: server.metric("arbiter_calls_total", method="LobbyService/QuickMatch") == 1)

    await asyncio.gather(*map(queue, pages))
    match_id = await match_id_of(ann)
    assert await match_id_of(bo) == match_id
    for page in pages:
        await expect(page.locator(".hand .card")).to_have_count(7)
        view = await server.view(match_id, await key_of(page))
        assert await labels(page, ".hand .card") == names_of(view.color_clash.hand)
    await resign(bo)
    await expect(ann.locator(".ending h2")).to_have_text("You win")

    await ann.reload()
    for name in "Download the record", "Download my commitment":
        async with ann.expect_download() as download:
            await button(ann, name).click()
        file = await download.value
        await file.save_as(tmp_path / file.suggested_filename)
    monkeypatch.chdir(tmp_path)
    arguments = shlex.split((tmp_path / f"match-{match_id}.txt").read_text())
    assert arguments[:2] == ["arbiter", "verify"]
    output = CliRunner().invoke(verify.command, arguments[2:]).output
    assert "(as you saved it)" in output
    assert "seats 0, 1, yours among them" in output


async def test_moves_that_come_together_are_shown_one_at_a_time(server, visit):
    page, match_id, tokens = await seated(
        server, visit, "web", [{}], page={"reduced_motion": "no-preference"}
    )
    await page.locator(MOVES).first.wait_for()
    started = time.monotonic()
    for seat in 0, 1:
        for move in "MOVE_DRAW", "MOVE_PASS":
            decision = (await server.view(match_id)).decision
            await server.SubmitAction(
                tokens[seat], matchId=match_id, decision=decision, action={"move": move}
            )
    await shows(page, (await server.view(match_id)).revision)
    # Each of the other seat's two moves waits 750 ms. A slow machine can only add to that.
    assert time.monotonic() - started > 1.4


async def one_move_from_winning(server, visit, page, **fields):
    """A page whose seat holds one card that it can play, against a seat that has only drawn and passed."""
    guest = await server.CreateGuest()
    seats = [{"name": "Ann", "playerId": guest.player.id}, {"name": "Bo"}]
    match_id, tokens = await server.create(seats=seats, seed="short", **fields)
    while True:
        view = await server.view(match_id, tokens[(await server.view(match_id)).to_act[0]])
        moves = view.color_clash.legal_moves
        if view.seat == 0 and len(view.color_clash.hand) == 1 and len(moves) == 2:
            return await visit(url_of(server, f"#/play/{match_id}"), guest.key, **page)
        action = {"move": moves[-1 if view.seat else 0]}
        await server.SubmitAction(tokens[view.seat], matchId=match_id, decision=view.decision, action=action)


async def test_winning_a_hand_shows_the_winner_and_the_score_before_the_next_deal(server, visit):
    page = await one_move_from_winning(
        server, visit, {"reduced_motion": "no-preference"}, colorClash={"handsToWin": 3}
    )
    await page.locator(".playable").wait_for()
    await page.clock.install(time=0)
    await page.clock.pause_at(60)
    await page.locator(".playable").press("Enter")
    await expect(page.locator(".last-hand")).to_contain_text("won hand 1. The score is 1\N{EN DASH}0")
    await expect(page.locator(".prompt")).to_have_text(re.compile("Ann.? won the hand"))
    assert await labels(page, ".score, .hand .card") == ["1 of 3 hands won", "0 of 3 hands won"]
    await page.clock.resume()
    await expect(page.locator(".hand .card")).to_have_count(7)
    await expect(page.locator(".last-hand")).to_contain_text("won hand 1")


async def test_a_double_tap_on_the_winning_card_leaves_the_result_and_its_replay_shows_every_hand(
    server, visit
):
    page = await one_move_from_winning(server, visit, {"viewport": PHONE})
    async for spot in double_tap(page, page.locator(".playable")):
        await expect(page.locator(".ending h2")).to_have_text("You win")
        # Whatever the layout, the link that leaves the page is what lies under the finger.
        await page.get_by_role("link", name="Play again").evaluate(
            "(link, { x, y }) => link.style.cssText = `position: fixed; left: ${x - 9}px; top: ${y - 9}px`",
            spot,
        )
    await page.get_by_role("link", name="Replay with every hand").press("Enter")
    await expect(page.locator(".open-hand .card")).to_have_count(14)


async def test_no_animation_takes_time_from_a_players_clock(server, visit):
    computers = [{"houseBot": "strategist"}] * 3
    page, _, _ = await seated(
        server,
        visit,
        "web",
        computers,
        page={"reduced_motion": "no-preference"},
        clock={"decisionMs": 600_000},
    )
    await button(page, "Draw").click()
    await expect(button(page, "Pass")).to_be_enabled()
    # With the page's timers stopped, no pause could ever end.
    await page.clock.install(time=0)
    await page.clock.pause_at(60)
    await button(page, "Pass").press("Enter")
    await expect(page.locator(".prompt")).to_contain_text("Your turn")
    await expect(page.locator(".other-move")).to_be_enabled()
