"""Ratings, rematches, addressed invitations and presence."""

import re

from playwright.async_api import expect

from arbiter.wire.record import message_from_json
from arbiter_client import verify_record
from tests.web.browsing import (
    ONE_BROWSER,
    PHONE,
    button,
    fits,
    match_id_of,
    resign,
    seated,
    shown,
    url_of,
)

pytestmark = ONE_BROWSER

MARKUP = "<img src=x><b>Bo</b>" + "W" * 40


async def ann_and_bo(server):
    return [await server.CreatePlayer(name=name) for name in ("Ann", MARKUP)]


async def test_a_rated_quick_match_moves_the_rating_and_the_leaderboard(server, visit):
    ann, bo = await ann_and_bo(server)
    page = await visit(url_of(server), ann.key, viewport=PHONE)
    await page.get_by_label("Your name").fill("Anna")
    await page.get_by_role("radio", name="Quick match").check()
    await page.get_by_label("If nobody comes").select_option("Computer after 10 s")
    await page.get_by_label("Quick match is").select_option("Rated, on the usual terms")
    await expect(page.get_by_label("If nobody comes")).to_be_hidden()
    await button(page, "Start").click()
    await shown(page, ".panel", re.compile("1 player waiting.*Rated Color Clash"))
    *_, last = [
        news async for news in server.QuickMatch(bo.key, colorClash={}, waitForJoins=True, rated=True)
    ]
    await server.JoinMatch(bo.key, matchId=last.seating.match.id)
    await page.locator(".hand").wait_for()
    await server.Resign(bo.key, matchId=last.seating.match.id)

    await expect(page.locator(".ending")).to_contain_text("after 1 rated match, in place 1.")
    await button(page, "Rematch, unrated").wait_for()
    await page.get_by_role("link", name="Leaderboard").click()
    rows = (await server.GetLeaderboard(game="color-clash")).ratings
    await expect(page.locator("tbody th")).to_have_text(["Anna", MARKUP])
    await expect(page.locator("tbody td:nth-child(3)")).to_have_text(
        [f"{row.score:.1f}{row.rating:.1f} ± {row.uncertainty:.1f}" for row in rows]
    )
    await expect(page.locator("[aria-current=true] th")).to_have_text("Anna")
    assert await fits(page)
    await page.get_by_label("Game").select_option("Clash")
    await shown(page, ".panel", re.compile("no rating in this game.*Nobody is rated"))


async def test_a_rematch_is_offered_on_the_result_and_is_declined_or_taken_up_under_the_same_names(
    server, visit
):
    guest = await server.CreateGuest()
    ann, match_id, _ = await seated(server, visit, "web", [{"name": "Bo", "playerId": guest.player.id}])
    bo = await visit(ann.url, guest.key, viewport=PHONE)
    await resign(ann)
    await button(ann, "Rematch").click()
    await expect(bo.locator(".inbox")).to_contain_text(re.compile("Ann.? invites you to a rematch"))
    assert await fits(bo)
    await shown(ann, ".panel p", re.compile("Bo.? Invited"))
    await button(bo, "Decline").click()
    await expect(ann.locator(".ending")).to_contain_text(re.compile("Bo.? declined."))
    await expect(button(ann, "Rematch")).to_be_hidden()
    await expect(button(bo, "Decline")).to_be_hidden()

    await ann.evaluate("history.back()")
    await button(bo, "Rematch").click()
    await button(ann, "Accept").wait_for()
    await button(ann, "Rematch").click()
    for page in ann, bo:
        await expect(page.locator(".hand .card")).to_have_count(7)
        await expect(page.locator(".seats strong")).to_contain_text(["Bo", "Ann"])
    assert await match_id_of(ann) == (second := await match_id_of(bo)) != match_id

    await resign(bo)
    await ann.goto(url_of(server, f"#/play/{match_id}"))
    await button(ann, "Rematch").click()
    await shown(ann, "h2", "waiting for players")
    assert await match_id_of(ann) not in (match_id, second)


async def test_players_with_no_name_keep_theirs_in_a_rematch(server, visit):
    other = await server.CreateGuest()
    page, match_id, _ = await seated(server, visit, "web", [{"playerId": other.player.id}], name="")
    names = page.locator(".seats strong")
    await expect(names).to_have_count(2)
    before = await names.all_inner_texts()
    await resign(page)
    await button(page, "Rematch").click()
    await shown(page, "h2", "waiting for players")
    await server.Rematch(other.key, matchId=match_id)
    await expect(names).to_have_text(before[::-1])
    assert len(set(before)) == 2


async def test_the_lobby_lists_invitations_and_a_table_says_who_is_connected(server, visit):
    ann, bo = await ann_and_bo(server)
    page = await visit(url_of(server), ann.key, viewport=PHONE)
    seats = [{}, {"invited": True, "playerId": ann.player.id}]
    await server.CreateTable(bo.key, clash={}, seats=seats)
    table = await server.CreateTable(bo.key, colorClash={}, seats=[*seats, {"houseBot": "random"}])
    await expect(page.locator(".inbox strong")).to_contain_text([MARKUP, MARKUP])
    assert await fits(page)
    await button(page, "Accept").first.click()
    assert await match_id_of(page) == table.match.id

    presence = page.locator(".presence")
    await expect(presence).to_have_text(["Not connected"])
    assert await fits(page)
    other = await visit(url_of(server), bo.key)
    await expect(presence).to_have_text(["Connected"])
    await other.close()
    await expect(presence).to_have_text(["Not connected"])


async def test_a_deleted_opponents_match_keeps_its_result_record_and_replay(server, visit):
    bo = await server.CreatePlayer(name="Bo")
    page, _, _ = await seated(server, visit, "web", [{"name": "Bo", "playerId": bo.player.id}])
    await page.locator(".hand").wait_for()
    await server.DeletePlayer(playerId=bo.player.id)
    await page.goto(url_of(server))
    await page.get_by_role("link", name="You win").click()
    async with page.expect_download() as download:
        await button(page, "Download the record").click()
    record = message_from_json((await (await download.value).path()).read_bytes())
    verify_record(record, (await server.GetPublicKey()).public_key)
    assert "Bo" not in [*(seat.name for seat in record.seats), *(await page.inner_text("main")).split()]
    await page.get_by_role("link", name="Replay with every hand").click()
    await page.locator(".card").first.wait_for()
