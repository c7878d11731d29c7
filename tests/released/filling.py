"""Puts some of everything in a server's store."""

from google.protobuf.json_format import MessageToDict, MessageToJson

from tests.servers import OPERATOR_KEY, eventually

DAY = {"decisionMs": 86_400_000}


async def keep_record(server, match_id, file):
    async for _ in server.WatchMatch(matchId=match_id):
        pass
    record = (await server.GetRecord(matchId=match_id)).record
    file.write_text(MessageToJson(record))


async def fill_store(server, folder):
    """Leaves every kind of input, and matches in every state. Returns what a user would have kept."""
    player = await server.CreatePlayer(OPERATOR_KEY, name="ann")
    table = await server.CreateTable(
        player.key, colorClash={}, seats=[{}, {"invited": True}], waitForJoins=True
    )
    guest = await server.CreateGuest(name="zoë")
    await server.AcceptInvitation(guest.key, invitationCode=table.invitation_codes[1])
    for key in player.key, guest.key:
        await server.JoinMatch(
            key, matchId=table.match.id, entropy=key[-8:], commitment=table.match.commitment
        )
    await server.finish(table.match.id, [player.key, guest.key])
    timed_out, _ = await server.create(OPERATOR_KEY, clock={"decisionMs": 100})
    battle, _ = await server.create(OPERATOR_KEY, clash={}, seats=[{"houseBot": "strategist"}] * 2)
    aborted, tokens = await server.create(OPERATOR_KEY, seats=3, seed="chosen", clock=DAY)
    server.replica.health.stalled()
    await server.Resign(tokens[1], matchId=aborted)
    await server.AbortMatch(OPERATOR_KEY, matchId=aborted)
    for name, match_id in {
        "color-clash": table.match.id,
        "timeouts": timed_out,
        "clash": battle,
        "aborted": aborted,
    }.items():
        await keep_record(server, match_id, folder / f"{name}.record.json")

    live, live_tokens = await server.create(OPERATOR_KEY, noSpectators=True)
    for _ in range(9):
        await server.move(live, live_tokens)
    sealed, sealed_tokens = await server.create(OPERATOR_KEY, clash={}, seats=[{}, {"houseBot": "random"}])
    waiting = await server.CreateTable(
        guest.key, colorClash={}, seats=[{"invited": True}, {"houseBot": "random"}]
    )
    remote = await server.CreatePlayer(OPERATOR_KEY, name="remote")
    entrants = [{"houseBot": "random"}, {"houseBot": "strategist"}, {"playerId": remote.player.id}]
    fields = {"colorClash": {}, "matches": 4, "entrants": entrants, "decisionMs": DAY["decisionMs"]}
    tournament = (await server.CreateTournament(OPERATOR_KEY, **fields)).tournament.id
    await server.StartTournament(OPERATOR_KEY, tournamentId=tournament)

    async def half_played():
        return (await server.GetTournament(tournamentId=tournament)).tournament.report.matches == 4

    await eventually(half_played)
    return {
        "live": {
            "id": live,
            "tokens": live_tokens,
            "view": MessageToDict(await server.view(live, live_tokens[0])),
        },
        "sealed": {"id": sealed, "token": sealed_tokens[0]},
        "invitation_code": waiting.invitation_codes[0],
        "player_key": player.key,
        "tournament": {"id": tournament, "key": remote.key},
    }


async def fill_backend(server, folder):
    """Leaves what a game's backend keeps. Returns a cursor of the feed, and some calls with their answers."""
    cursor = (await server.WatchResults(OPERATOR_KEY).read()).cursor
    made = [
        await server.CreatePlayer(OPERATOR_KEY, name=name, externalId=name) for name in ("bo", "cy", "di")
    ]
    bo, cy, di = ({"playerId": one.player.id} for one in made)
    second_key = (await server.IssueKey(OPERATOR_KEY, **bo)).key
    rated, tokens = await server.create(
        OPERATOR_KEY, seats=[bo, cy], rated=True, clock=DAY, labels={"order": "7"}
    )
    await server.finish(rated, tokens)
    erased, tokens = await server.create(OPERATOR_KEY, seats=[bo, di])
    await server.finish(erased, tokens)
    await server.DeletePlayer(OPERATOR_KEY, **di)
    battle, _ = await server.create(
        OPERATOR_KEY, clash={"collapse": "COLLAPSE_TIMING_ROUND_END"}, seats=[{"houseBot": "strategist"}] * 2
    )
    await keep_record(server, battle, folder / "round-end.record.json")
    await server.CreateTable(made[1].key, colorClash={}, seats=[{}, bo | {"invited": True}])

    async def settled():
        ratings = (await server.GetLeaderboard(game="color-clash")).ratings
        return ratings and not (await server.GetMatch(matchId=erased)).match.seats[1].name

    await eventually(settled)
    calls = [
        ("GetCurrentPlayer", second_key, {}),
        ("GetPlayer", OPERATOR_KEY, {"externalId": "cy"}),
        ("ListKeys", OPERATOR_KEY, bo),
        ("ListMatches", OPERATOR_KEY, bo),
        ("ListMatches", OPERATOR_KEY, {"labels": {"order": "7"}}),
        ("ListInvitations", second_key, {}),
        ("GetLeaderboard", "", {"game": "color-clash"}),
        ("GetTimeline", OPERATOR_KEY, {"matchId": battle}),
    ]
    return {
        "feed": {"cursor": cursor, "later": [rated, erased, battle]},
        "answers": [
            [rpc, key, request, MessageToDict(await getattr(server, rpc)(key, **request))]
            for rpc, key, request in calls
        ],
    }
