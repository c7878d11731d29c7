"""Steps and remote bots for the tests of server tournaments."""

import asyncio
from contextlib import asynccontextmanager, suppress

import grpc
from google.protobuf.json_format import MessageToDict

from arbiter.v1 import color_clash_pb2 as cc
from arbiter.v1.bot_service_pb2 import PlayRequest

ONE_HAND = {"colorClash": {"handsToWin": 1}}


def house(*bots):
    return [{"name": f"{bot}-{number}", "houseBot": bot} for number, bot in enumerate(bots)]


async def create(server, entrants=(), key="", **fields):
    game = {} if "clash" in fields else ONE_HAND
    fields = {"matches": 2, **game, **fields}
    return (await server.CreateTournament(key, entrants=list(entrants), **fields)).tournament.id


async def begin(server, entrants, key="", **fields):
    id = await create(server, entrants, key, **fields)
    await server.StartTournament(key, tournamentId=id)
    return id


async def get(server, id, key=""):
    return (await server.GetTournament(key, tournamentId=id)).tournament


async def ended(server, id, key=""):
    return [update.tournament async for update in server.WatchTournament(key, tournamentId=id)][-1]


async def matches_of(server, id, page_size=200, key=""):
    found, token = [], ""
    while True:
        page = await server.ListTournamentMatches(key, tournamentId=id, pageSize=page_size, pageToken=token)
        found += page.matches
        if not (token := page.next_page_token):
            return found


def plain(message):
    return MessageToDict(message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)


async def new_player(server, name, key=""):
    """The entrant, and its key."""
    created = await server.CreatePlayer(key, name=name)
    return {"playerId": created.player.id}, created.key


def first_legal(prompt):
    view = prompt.view
    return [{"decision": view.decision, "action": {"move": view.color_clash.legal_moves[0]}}]


def illegal(prompt):
    return [{"decision": prompt.view.decision, "action": {"move": cc.MOVE_PASS}}]


def silent(prompt):
    return []


def flooding(prompt):
    return [{"decision": 1_000_000, "action": {"move": cc.MOVE_DRAW}}] * 1000


@asynccontextmanager
async def playing(server, key, answer=first_legal):
    """A Color Clash bot on a Play stream. Gives a list that grows by each prompt."""
    stream, prompts = server.Play(key), []

    async def play():
        with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
            async for response in stream:
                prompts.extend(response.prompts)
                for prompt in response.prompts:
                    if prompt.seat in prompt.view.to_act:
                        seat = {"match_id": prompt.match_id, "seat": prompt.seat}
                        await stream.write(PlayRequest(actions=[seat | action for action in answer(prompt)]))

    task = asyncio.create_task(play())
    try:
        yield prompts
    finally:
        stream.cancel()
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
