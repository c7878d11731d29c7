"""A player is told what needs them, and who did what."""

import re

from playwright.async_api import expect

from arbiter.match.inputs import Abort, AbortCause
from arbiter.runtime.matches.orders import Order
from tests.web.browsing import DECK, ONE_BROWSER, button, match_id_of, pick, resign, seated, shown, url_of

pytestmark = ONE_BROWSER


async def invitation_code(page):
    return (await page.get_by_label("Invitation for player 2").input_value()).rpartition("/")[2]


async def test_a_host_who_went_elsewhere_is_told_that_the_match_needs_them(server, visit):
    page, friend = await visit(url_of(server)), await server.CreateGuest()
    await page.get_by_label("Invite friends").check()
    await page.get_by_label("Clock").select_option("15 s a turn")
    await button(page, "Start").click()
    match_id, code = await match_id_of(page), await invitation_code(page)
    assert not re.search(r"waitForJoins|\(2\)", await page.inner_text("main"))
    await page.goto(url_of(server, "#/tournaments"))
    await server.AcceptInvitation(friend.key, invitationCode=code)
    await server.JoinMatch(friend.key, matchId=match_id)
    await expect(page).to_have_title(re.compile("A match needs you"))
    await page.get_by_role("link", name="A match needs you").click()
    await expect(button(page, "Draw")).to_be_enabled()


async def test_the_deck_on_screen_fights_after_a_change_in_another_tab(server, visit):
    page, friend = await visit(url_of(server, "#/deck")), await server.CreateGuest()
    await pick(page, *DECK)
    await button(page, "Invite a friend").click()
    match_id, code = await match_id_of(page), await invitation_code(page)
    await page.get_by_text("as it stands when the match begins").wait_for()
    other = await page.context.new_page()
    await other.goto(url_of(server, "#/deck"))
    await pick(other, "Cinder Pup", "Tin Page")
    await expect(other.locator(".lanes")).to_contain_text("Tin Page")

    await server.AcceptInvitation(friend.key, invitationCode=code)
    await server.JoinMatch(friend.key, matchId=match_id)
    await page.get_by_text("Sealed", exact=True).wait_for()
    deck = {"cards": [{"cardId": name.lower().replace(" ", "-")} for name in DECK]}
    await server.SubmitAction(friend.key, matchId=match_id, decision=1, action={"deck": deck})
    await expect(page.locator(".side").last).to_contain_text("Tin Page")
    await expect(page).to_have_title("The battle is ready · Clash")


async def test_a_table_that_is_called_off_and_a_player_who_never_came_are_named(server, visit):
    page, _, _ = await seated(server, visit, "", [{"name": "Bo"}], waitForJoins=True)
    await button(page, "Call it off").click()
    await button(page, "Yes, call it off").click()
    await expect(page.locator(".ending")).to_contain_text(re.compile("Ann.? called it off"))

    page, match_id, _ = await seated(server, visit, "", [{"name": "Bo"}], waitForJoins=True)
    await shown(page, ".panel p", re.compile("Ann.? Ready"))
    matches = server.replica.matches
    await matches.settle(Order(await matches.get(match_id), Abort(AbortCause.IDLE)))
    await expect(page.locator(".ending")).to_contain_text(re.compile("Bo.? did not turn up"))


async def test_a_forfeit_in_a_match_that_goes_on_is_listed_and_an_old_matchs_result_comes_first(
    server, visit
):
    page, match_id, tokens = await seated(server, visit, "web", [{}, {"name": "Cy"}])
    await resign(page)
    await expect(button(page, "Resign")).to_be_hidden()
    player_id = (await server.GetMatch(matchId=match_id)).match.seats[0].player_id
    for _ in range(21):
        newer, theirs = await server.create(seats=[{"playerId": player_id}, {}])
        await server.Resign(theirs[1], matchId=newer)
    await page.goto(url_of(server))
    await expect(page.locator(".listing .result").first).to_have_text("You forfeited. The others play on.")
    await server.Resign(tokens[1], matchId=match_id)
    await expect(page.locator(".listing .result").first).to_contain_text(re.compile("Cy.? wins"))


async def test_resigning_against_three_computers_goes_straight_to_the_result(server, visit):
    computers, paced = [{"houseBot": "strategist"}] * 3, {"reduced_motion": "no-preference"}
    page, _, _ = await seated(server, visit, "web", computers, page=paced)
    await button(page, "Draw").wait_for()
    # With the page's timers stopped, no pause could ever end.
    await page.clock.install(time=0)
    await page.clock.pause_at(60)
    await resign(page)
    await expect(page.locator(".ending")).to_contain_text("resigned")


async def test_a_table_of_three_people_has_a_stand_in_and_its_player_takes_the_seat_back(server, visit):
    page = await visit(url_of(server))
    await page.get_by_label("Invite friends").check()
    await page.get_by_role("combobox", name="Friends").select_option("2")
    await button(page, "Start").click()
    match = (await server.GetMatch(matchId=await match_id_of(page))).match
    assert (match.stand_in, match.clock.decision_ms) == ("strategist", 30_000)

    terms = {"clock": {"decisionMs": 1000, "reserveMs": 0}, "standIn": "strategist"}
    page, match_id, tokens = await seated(server, visit, "", [{}] * 5, **terms, waitForJoins=True)
    await shown(page, ".panel p", re.compile("Ann.? Ready"))
    async with page.expect_response(lambda reply: reply.url.endswith("/DismissStandIn") and reply.ok):
        for token in tokens[1:]:
            await server.JoinMatch(token, matchId=match_id)
        await button(page, "Take my seat back").click()
