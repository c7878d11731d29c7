import re

from playwright.async_api import expect

from arbiter.v1.color_clash_pb2 import Move
from tests.web.browsing import MOVES, ONE_BROWSER, button, labels, names_of, shared, shows, url_of

pytestmark = ONE_BROWSER


async def test_two_players_and_two_computers_play_to_the_end_and_each_sees_only_their_own_hand(server, visit):
    page, match_id, tokens = await shared(server, visit, "web", computers=2)
    holder, revision, hand_overs = None, 0, 0

    async def next_view():
        async for news in server.WatchMatch(matchId=match_id, afterRevision=revision):
            if news.view.revision > revision and {*news.view.to_act} <= {0, 1}:
                return news.view
        raise AssertionError("the watch ended with no result")

    while not (public := await next_view()).HasField("result"):
        [seat], revision = public.to_act, public.revision
        await shows(page, revision)
        # A player whose turn comes straight back keeps the device, and may be asked again.
        await page.locator(f".hand-over, {MOVES}").first.wait_for()
        if seat != holder or await page.locator(".hand-over").count():
            await expect(page.locator(".hand-over h2")).to_contain_text(["Ann", "Bo"][seat])
            assert await labels(page, ".card:not(.back)") == names_of([public.color_clash.top])
            assert not re.search(r"drew [A-Z]", await page.content())
            await button(page, "Show my cards").press("Enter")
            holder, hand_overs = seat, hand_overs + 1
        table = (await server.view(match_id, tokens[seat])).color_clash
        await expect(page.locator(".hand")).to_be_focused()
        assert await labels(page, ".hand .card") == names_of(table.hand)
        await page.locator(MOVES).first.press("Enter")
        if Move.Name(table.legal_moves[0]).startswith(("MOVE_PRISM", "MOVE_STORM")):
            await page.get_by_role("dialog").get_by_role("button").first.press("Enter")

    winner = ["Ann", "Bo", "Computer 1", "Computer 2"][public.result.winner]
    await expect(page.locator(".ending h2")).to_have_text(re.compile(f"{winner}.? wins"))
    assert await labels(page, ".hand .card") == []
    assert hand_overs > 6


async def test_a_private_match_is_played_at_one_device_and_no_hand_shows_between_turns(server, visit):
    guest = await server.CreateGuest()
    seats = [{}, *({"name": name, "playerId": guest.player.id} for name in ("Ann", "Bo"))]
    match_id, tokens = await server.create(seats=seats, seed="web", noSpectators=True)
    await server.Resign(tokens[0], matchId=match_id)
    page = await visit(url_of(server, f"#/play/{match_id}"), guest.key)
    for seat, name in (1, "Ann"), (2, "Bo"), (1, "Ann"):
        await expect(page.locator(".hand-over h2")).to_contain_text(name)
        table = (await server.view(match_id, tokens[seat])).color_clash
        assert await labels(page, ".card:not(.back)") == names_of([table.top])
        assert not re.search(r"drew [A-Z]", await page.content())
        await button(page, "Show my cards").press("Enter")
        await expect(button(page, "Draw")).to_be_enabled()
        assert await labels(page, ".hand .card") == names_of(table.hand)
        await button(page, "Draw").press("Enter")
        await expect(button(page, "Pass")).to_be_enabled()
        await button(page, "Pass").press("Enter")
    async with page.expect_response(lambda reply: reply.url.endswith("/GetMatch") and reply.ok):
        await server.Resign(tokens[1], matchId=match_id)
    await expect(page.locator(".ending h2")).to_contain_text("Bo")
    assert await labels(page, ".hand .card") == []
    # The first seat had no player to invite.
    await expect(button(page, "Rematch")).to_be_hidden()


async def test_a_hand_that_failed_to_load_can_be_asked_for_again(server, visit):
    page, _, _ = await shared(server, visit, "web")
    await button(page, "Show my cards").wait_for()

    async def spoil(route):
        await route.continue_(headers=route.request.headers | {"authorization": "Bearer spoilt"})

    await page.route("**/GetMatch", spoil, times=1)
    await button(page, "Show my cards").click()
    await page.get_by_role("alert").wait_for()
    await button(page, "Show my cards").click()
    await expect(page.locator(".hand .card")).to_have_count(7)
    await expect(page.get_by_role("alert")).to_be_hidden()


async def test_a_second_enter_a_space_and_the_second_half_of_a_double_click_make_no_move(server, visit):
    page, match_id, _ = await shared(server, visit, "web")
    moves = []
    page.on("request", lambda call: call.url.endswith("/SubmitAction") and moves.append(call))
    await button(page, "Show my cards").press("Enter")
    await expect(page.locator(".hand")).to_be_focused()
    for key in "Enter", "Space":
        await page.keyboard.press(key)
    await button(page, "Draw").click()
    await expect(button(page, "Pass")).to_be_enabled()
    await button(page, "Pass").hover()
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)
    # Requests are reported in order, so a pass would be seen before this one.
    async with page.expect_request("**/icon.svg?later"):
        await page.evaluate("new Image().src = 'icon.svg?later'")
    assert len(moves) == 1
    assert (await server.view(match_id)).color_clash.has_drawn


async def test_a_second_player_with_no_name_is_not_given_the_first_ones(server, visit):
    page = await visit(url_of(server), (await server.CreatePlayer(name="Ann")).key)
    await page.get_by_label("2 players, 1 device").check()
    await button(page, "Start").click()
    await expect(page.locator(".seats strong")).to_contain_text(["Ann", "Player 2"])
