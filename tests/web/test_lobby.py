import asyncio
import re

import pytest
from playwright.async_api import expect

from arbiter.runtime.policy import Policy
from tests.rpc.web.callers import ANY_PORT, path_of
from tests.servers import OPERATOR_KEY
from tests.web.browsing import (
    DECK,
    MOVES,
    ONE_BROWSER,
    PHONE,
    blank_site,
    button,
    fits,
    key_of,
    labels,
    match_id_of,
    names_of,
    pick,
    seated,
    shown,
    shows,
    sign_in,
    url_of,
)

pytestmark = ONE_BROWSER

MARKUP = "<img src=x onerror=alert(1)><b>Bo</b>"


async def test_a_friend_joins_by_link_a_spectator_watches_and_a_reload_resumes(server, visit):
    host = await visit(url_of(server), viewport=PHONE)
    await host.get_by_label("Your name").fill("Ann")
    await host.get_by_label("Invite friends").check()
    await host.get_by_label("Clock").select_option("60 s a turn")
    await host.reload()
    await expect(host.get_by_label("Invite friends")).to_be_checked()
    assert await fits(host)
    await button(host, "Start").click()
    match_id = await match_id_of(host)
    invitation = await host.get_by_label("Invitation for player 2").input_value()
    watching = await host.get_by_label("Link for spectators").input_value()
    assert watching == url_of(server, f"#/watch/{match_id}")
    assert await key_of(host) not in invitation
    assert await fits(host)

    friend, spectator = await asyncio.gather(visit(invitation), visit(watching))
    await expect(friend.locator("form")).to_contain_text(
        re.compile("Ann.? invites.*Color Clash.*60 s a turn")
    )
    await friend.get_by_label("Your name").fill(MARKUP)
    await button(friend, "Take the seat").click()
    assert await match_id_of(friend) == match_id
    await button(host, "Draw").click()
    await button(host, "Pass").click()
    await friend.locator(MOVES).first.wait_for()
    view = await server.view(match_id, await key_of(host))

    await shows(spectator, view.revision)
    await expect(spectator.locator(".seats strong").last).to_contain_text(MARKUP)
    assert await spectator.locator("b, img[src=x]").count() == 0
    assert await labels(spectator, ".card:not(.back)") == names_of([view.color_clash.top])
    assert await spectator.evaluate("localStorage.length") == 0

    await spectator.goto(invitation)
    await expect(spectator.get_by_role("alert")).to_contain_text("invitation")

    await host.goto(url_of(server))
    await host.reload()
    await host.locator(".listing a", has_text=MARKUP).click()
    await host.reload()
    await expect(host.locator(".hand .card")).to_have_count(8)
    assert await labels(host, ".hand .card") == names_of(view.color_clash.hand)


async def test_a_server_without_guests_asks_for_a_key(start_server, visit):
    server = await start_server(web=ANY_PORT, ui=True, operator_keys={OPERATOR_KEY: ""})
    created = await server.CreatePlayer(OPERATOR_KEY, name="Ann")
    page = await visit(url_of(server))
    for key, problem in ("wrong", "unknown"), (OPERATOR_KEY, "needs a player key"):
        await sign_in(page, key)
        await expect(page.get_by_role("alert")).to_contain_text(problem)
    await sign_in(page, f" {created.key} ")
    await expect(page.get_by_label("Your name")).to_have_value("Ann")
    for _ in range(20):
        await page.keyboard.press("Tab")
        if await page.evaluate("document.activeElement.textContent") == "Start":
            break
    await page.keyboard.press("Enter")
    await expect(page.locator(".hand .card")).to_have_count(7)
    await expect(page.locator(".seats strong")).to_contain_text(["Ann", "Computer"])

    await server.RevokePlayer(OPERATOR_KEY, playerId=created.player.id)
    await shown(page, "h2", "Your key no longer works")


async def test_a_page_on_another_port_can_call_only_if_it_is_listed(start_server, visit):
    async with blank_site() as foreign, blank_site() as listed:
        server = await start_server(web=ANY_PORT, cors_origins=(listed,))
        url = url_of(server, path_of("CreateMatch")[1:])
        create = """([url, mode]) => fetch(url, {
            method: "POST",
            mode,
            headers: { "content-type": "application/json" },
            body: JSON.stringify({ colorClash: {}, seats: [{}, {}] }),
        }).then((reply) => reply.status, () => "blocked")"""

        page = await visit(foreign)
        assert await page.evaluate(create, [url, "cors"]) == "blocked"
        # This one is sent with no preflight, and only its reply is hidden.
        await page.evaluate(create, [url, "no-cors"])
        assert server.metric("arbiter_refusals_total", reason="FOREIGN_ORIGIN") == 2
        assert not (await server.ListMatches()).matches

        await page.goto(listed)
        assert await page.evaluate(create, [url, "cors"]) == 200
        await page.close()


async def test_a_host_is_warned_off_their_own_invitation_and_their_deck_stays_sealed(server, visit):
    page = await visit(url_of(server, "#/deck"))
    await pick(page, *DECK)
    await button(page, "Invite a friend").click()
    await page.goto(await page.get_by_label("Invitation for player 2").input_value())
    await expect(page.get_by_role("alert")).to_contain_text("You already have a seat")
    await button(page, "Take the seat anyway").click()
    await button(page, "Show my cards").click()
    await expect(page.locator(".hand-over h2")).to_contain_text("(2)")
    await button(page, "Show my cards").click()
    await expect(page.locator(".lanes .empty")).to_have_count(5)


async def test_two_tabs_in_the_queue_are_one_player_and_three_computers_have_three_names(server, visit):
    queue = url_of(server, "#/quick/game=color-clash&hands=3&seats=4")
    first = await visit(queue, viewport=PHONE)
    await expect(first.locator("main [role=status]")).to_contain_text("1 player waiting")
    second = await first.context.new_page()
    await second.goto(queue)
    await expect(second.locator("main [role=status]")).to_contain_text("1 player waiting")
    await shown(second, ".panel", re.compile("3 hands won, with 4 players.*60 s a turn"))
    await second.close()

    await first.goto(f"{queue}&fill=1")
    names = first.locator(".seats strong")
    await expect(names).to_contain_text(["Player", "Computer 1", "Computer 2", "Computer 3"])
    assert await names.evaluate_all("all => all.every(name => name.scrollWidth <= name.clientWidth)")


async def test_each_game_says_how_to_play_and_signing_out_leaves_nothing_in_any_tab(server, visit):
    page = await visit(url_of(server), viewport=PHONE)
    for number, word in enumerate(["Mirror", "Armor"]):
        await button(page, "How to play").nth(number).click()
        await expect(page.get_by_role("dialog")).to_contain_text(word)
        await button(page, "Close").click()
    key, other = await key_of(page), await page.context.new_page()
    await other.goto(url_of(server))
    await button(other, "Start").click()
    await expect(other.locator(".hand .card")).to_have_count(7)

    await button(page, "Sign out").click()
    await expect(page.get_by_role("dialog")).to_contain_text("cannot come back")
    await button(page, "Yes, sign out").click()
    for tab in page, other:
        await expect(tab.get_by_role("heading", level=2)).to_have_text(["You are signed out"])
    assert await page.evaluate("localStorage.length") == 0
    await sign_in(page, key)
    await expect(page.locator(".listing a")).to_contain_text("Live")


@pytest.mark.parametrize("config", [{}, {"guests": True}, {"policy": Policy(public=True)}])
async def test_lists_need_a_sign_in_unless_the_server_is_public(start_server, visit, config):
    server = await start_server(web=ANY_PORT, ui=True, operator_keys={OPERATOR_KEY: ""}, **config)
    await server.CreateTournament(OPERATOR_KEY, colorClash={}, name="Cup", matches=1)
    page = await visit(url_of(server, "#/tournaments"))
    if not config:
        await sign_in(page, (await server.CreatePlayer(OPERATOR_KEY)).key)
    await page.get_by_role("link", name="Cup").click()
    await shown(page, ".panel", "nobody yet")
    await page.goto(url_of(server, "#/leaderboard/clash"))
    await shown(page, ".panel", "Nobody is rated yet")


async def test_the_lobby_follows_a_match_to_its_result_and_the_history_has_its_replay(server, visit):
    ann, bo = [await server.CreatePlayer(name=name) for name in ("Ann", "Bo")]
    for _ in range(21):
        await server.create(seats=[{"playerId": ann.player.id}, {}], waitForJoins=True)
    seats, clock = [{}, {"invited": True}], {"decisionMs": 600_000}
    table = await server.CreateTable(ann.key, colorClash={}, seats=seats, clock=clock, noSpectators=True)
    page = await visit(url_of(server), ann.key, viewport=PHONE)
    row = page.locator(f".listing li:has([href$='{table.match.id}'])")
    await expect(row).to_contain_text("Waiting")
    await server.AcceptInvitation(bo.key, invitationCode=table.invitation_codes[1])
    await expect(row).to_contain_text("Live, on the clock")
    await server.Resign(bo.key, matchId=table.match.id)
    await expect(row).to_contain_text(re.compile("You win. .?Bo.? resigned"))
    assert await fits(page)

    await page.get_by_role("link", name="All your matches").click()
    await page.get_by_role("link", name="Older").click()
    await expect(page.locator(".listing li")).to_have_count(2)
    await page.evaluate("history.back()")
    await row.get_by_role("link", name="Replay").click()
    await expect(page.locator(".open-hand .card")).to_have_count(14)


async def test_a_player_who_seals_a_deck_and_leaves_finds_the_result_and_its_cause(server, visit):
    page, match_id, tokens = await seated(server, visit, "web", [{"name": "Bo"}], clash={})
    await pick(page, *DECK)
    await button(page, "Field this deck").click()
    await page.get_by_text("Sealed", exact=True).wait_for()
    await page.goto(url_of(server))
    await shown(page, ".listing", "Live")
    deck = {"cards": [{"cardId": name.lower().replace(" ", "-"), "level": 5} for name in DECK]}
    await server.SubmitAction(tokens[1], matchId=match_id, decision=1, action={"deck": deck})
    seats = [{"name": "Ann", "playerId": (await server.GetMatch(matchId=match_id)).match.seats[0].player_id}]
    await server.create(clash={}, seats=[*seats, {"houseBot": "random"}], clock={"decisionMs": 100})
    await expect(page.locator(".listing .result")).to_have_text(
        [re.compile("Ann.? ran out of time, and forfeited"), "You win."]
    )
