import asyncio
from contextlib import aclosing

import pytest
from google.protobuf.json_format import ParseDict
from structlog.testing import capture_logs

from arbiter.games.clash.decks.catalog import built_in_catalog
from arbiter.store.collections import CollectionStore
from arbiter.store.database import StoreError
from arbiter.v1.bot_service_pb2 import PlayRequest
from arbiter_client import ArbiterError, Client, house_bot
from arbiter_client.clash import DeckCard
from tests.rpc.services.test_bot import attach, next_with
from tests.rpc.services.test_lobby import seated
from tests.rpc.services.test_rating import KEYED, replicas, seats, sign_up  # noqa: F401
from tests.servers import OPERATOR_KEY, eventually, refused
from tests.store.filling import run

*OWNED, UNOWNED, UNPLAYED = [card.id for card in built_in_catalog().cheapest_first[:7]]
COLLECTION = [{"cardId": id, "level": 3, "traits": {"hp": 1}} for id in (*OWNED, UNPLAYED)]
WITHIN = {"deck": {"cards": COLLECTION[:5]}}
BEYOND = {"deck": {"cards": [*COLLECTION[:4], {"cardId": UNOWNED}]}}
MODE = {"name": "owned", "clash": {}, "ownedCardsOnly": True}


@pytest.fixture
async def server(start_server):
    return await start_server(**KEYED)


async def owners(server, **mode):
    await server.SetMode(OPERATOR_KEY, mode=MODE | mode)
    players = await sign_up(server, "ann", "bo")
    for one in players:
        await server.SetCollection(OPERATOR_KEY, playerId=one.player.id, cards=COLLECTION)
    return players


async def create(server, seats, **fields):
    created = await server.CreateMatch(OPERATOR_KEY, mode="owned", seats=seats, **fields)
    return created.match.id, created.seat_tokens


async def only_within(server, key, match_id):
    with refused("CARD_NOT_OWNED", "INVALID_ARGUMENT") as caught:
        await server.SubmitAction(key, matchId=match_id, decision=1, action=BEYOND)
    assert UNOWNED in caught.value.details()
    await server.SubmitAction(key, matchId=match_id, decision=1, action=WITHIN)


async def test_however_a_match_is_made_every_replica_refuses_a_deck_beyond_the_collection(replicas):  # noqa: F811
    one, other = replicas
    ann, bo = await owners(one)

    async def play(match_id, keys=(ann.key, bo.key)):
        for replica, key in zip(replicas, keys, strict=True):
            await only_within(replica, key, match_id)
        assert (await one.view(match_id)).clash.decks

    await play(*await create(one, seats(ann, bo)))
    calls = [
        replica.QuickMatch(each.key, mode="owned") for replica, each in zip(replicas, (ann, bo), strict=True)
    ]
    await play((await asyncio.gather(*map(seated, calls)))[0].match.id)
    table = await one.CreateTable(ann.key, mode="owned", seats=[{}, {"invited": True}])
    await other.AcceptInvitation(bo.key, invitationCode=table.invitation_codes[1])
    await play(table.match.id, (bo.key, ann.key))
    await one.Rematch(ann.key, matchId=table.match.id)
    await play((await other.Rematch(bo.key, matchId=table.match.id)).seating.match.id)


async def test_a_change_holds_at_once_and_a_deck_that_is_in_stays_in(replicas):  # noqa: F811
    one, other = replicas
    ann, bo = await owners(one)
    match_id, tokens = await create(one, seats(ann, bo))
    await only_within(one, tokens[0], match_id)
    for player, cards in (ann, []), (bo, BEYOND["deck"]["cards"]):
        await other.SetCollection(OPERATOR_KEY, playerId=player.player.id, cards=cards)
    await one.SubmitAction(tokens[0], matchId=match_id, decision=1, action=WITHIN)
    with refused("CARD_NOT_OWNED"):
        await one.SubmitAction(tokens[1], matchId=match_id, decision=1, action=WITHIN)
    assert (await one.SubmitAction(tokens[1], matchId=match_id, decision=1, action=BEYOND)).view.clash.decks


async def test_a_seat_with_no_player_owns_nothing_and_house_bots_and_other_matches_are_free(server):
    ann, _ = await owners(server)
    match_id, tokens = await create(server, [{}, {"houseBot": "random"}])
    with refused("CARD_NOT_OWNED"):
        await server.SubmitAction(tokens[0], matchId=match_id, decision=1, action=WITHIN)
    await eventually(lambda: server.metric("arbiter_actions_total") == 1)
    match_id, tokens = await server.create(OPERATOR_KEY, [*seats(ann), {}], clash={})
    await server.SubmitAction(tokens[0], matchId=match_id, decision=1, action=BEYOND)


async def test_play_prompts_a_seat_with_its_own_collection_and_refuses_only_the_decks_beyond_it(server):
    ann, bo = await owners(server)
    await server.SetCollection(OPERATOR_KEY, playerId=bo.player.id, cards=[])
    match_id, tokens = await create(server, seats(ann, bo))
    stream = server.Play()
    await stream.write(attach(*tokens))
    views = [prompt.view.clash for prompt in (await next_with(stream, "prompts")).prompts]
    assert [(view.HasField("collection"), len(view.collection.cards)) for view in views] == [
        (True, 6),
        (True, 0),
    ]
    actions = [{"matchId": match_id, "seat": seat, "decision": 1, "action": WITHIN} for seat in (1, 0)]
    await stream.write(ParseDict({"actions": actions}, PlayRequest()))
    [refusal] = (await next_with(stream, "refusals")).refusals
    assert (refusal.seat, refusal.reason) == (1, "CARD_NOT_OWNED") and OWNED[0] in refusal.message
    assert list((await server.view(match_id)).to_act) == [1]


async def test_a_tournaments_forfeit_tells_nobody_else_of_any_card(server):
    ann, bo = await owners(server)
    made = await server.CreateTournament(OPERATOR_KEY, mode="owned", matches=2, entrants=seats(ann, bo))
    await server.StartTournament(OPERATOR_KEY, tournamentId=made.tournament.id)

    async def first_match():
        return (await server.ListMyMatches(ann.key)).matches

    match = (await eventually(first_match))[0]
    if match.wait_for_joins:
        for key in ann.key, bo.key:
            await server.JoinMatch(key, matchId=match.id, commitment=match.commitment)
    with capture_logs() as logs, refused("CARD_NOT_OWNED") as caught:
        await server.SubmitAction(ann.key, matchId=match.id, decision=1, action=BEYOND)
    assert UNOWNED in caught.value.details()
    record = (await server.GetRecord(bo.key, matchId=match.id)).record
    assert record.result.departures
    record.clash.ClearField("catalog")
    seen = [
        *(logs, record, [update async for update in server.WatchMatch(bo.key, matchId=match.id)]),
        await server.GetTimeline(OPERATOR_KEY, matchId=match.id),
        await server.GetTournament(bo.key, tournamentId=made.tournament.id),
    ]
    assert not [id for id in (*OWNED, UNOWNED, UNPLAYED) if id in str(seen)]


async def test_only_the_player_and_operators_read_a_collection_and_deletion_erases_it(replicas):  # noqa: F811
    one, other = replicas
    ann, bo = await owners(one)
    of_ann = {"playerId": ann.player.id}
    own = await other.GetCollection(ann.key)
    assert (
        own
        == ParseDict({"cards": COLLECTION}, type(own)())
        == await one.GetCollection(OPERATOR_KEY, **of_ann)
    )
    for call, key in (
        (other.GetCollection, bo.key),
        (other.ValidateDeck, bo.key),
        (other.SetCollection, ann.key),
    ):
        with refused("OPERATOR_ONLY"):
            await call(key, **of_ann)
    with refused("TOKEN_REQUIRED"):
        await other.ValidateDeck(**of_ann)
    await other.DeletePlayer(OPERATOR_KEY, **of_ann)
    with refused("PLAYER_NOT_FOUND"):
        await one.SetCollection(OPERATOR_KEY, **of_ann, cards=COLLECTION)
    assert await run(one.replica.database, "SELECT player_id FROM collections") == [(bo.player.id,)]


async def test_validate_deck_agrees_with_the_match(server):
    ann, bo = await owners(server)
    match_id, tokens = await create(server, seats(ann, bo))

    async def lanes(key, **fields):
        return [fault.lane for fault in (await server.ValidateDeck(key, **BEYOND, **fields)).faults]

    assert await lanes(OPERATOR_KEY, playerId=ann.player.id) == await lanes(ann.key, mode="owned") == [4]
    assert await lanes(ann.key, matchId=match_id) == await lanes(tokens[0], matchId=match_id) == [4]
    assert await lanes(ann.key) == await lanes("", matchId=match_id) == []


async def test_a_bad_collection_is_refused_with_its_cause_and_changes_nothing(server):
    ann, _ = await owners(server)
    most = [{"cardId": f"card-{number}"} for number in range(1000)]
    for cause, cards in [
        ("cards[1]: card_id must be", [{"cardId": "imp"}, {"cardId": "imp:9:555555 x"}]),
        ("'imp' twice", [{"cardId": "imp"}] * 2),
        ("'imp': level", [{"cardId": "imp", "level": 101}]),
        ("not dodge 6", [{"cardId": "imp", "traits": {"dodge": 6}}]),
        ("at most 1000 cards", [*most, {"cardId": "imp"}]),
    ]:
        with refused("INVALID_REQUEST") as caught:
            await server.SetCollection(OPERATOR_KEY, playerId=ann.player.id, cards=cards)
        assert cause in caught.value.details()
    assert len((await server.GetCollection(ann.key)).cards) == len(COLLECTION)
    await server.SetCollection(OPERATOR_KEY, playerId=ann.player.id, cards=most)
    assert len((await server.GetCollection(ann.key)).cards) == 1000


async def test_a_deck_whose_collection_cannot_be_read_may_be_sent_again(server, monkeypatch):
    match_id, tokens = await create(server, seats(*await owners(server)))

    async def fail(self, owners):
        raise StoreError("the disk is gone")

    with monkeypatch.context() as patch, refused("STORE_UNAVAILABLE"):
        patch.setattr(CollectionStore, "read", fail)
        await server.SubmitAction(tokens[0], matchId=match_id, decision=1, action=BEYOND)
    await only_within(server, tokens[0], match_id)


async def test_a_bot_on_the_sdk_sees_its_collection_and_a_house_bot_keeps_to_it(server):
    ann, _ = await owners(server)
    async with (
        Client(server.address, key=OPERATOR_KEY) as operator,
        Client(server.address, key=ann.key) as client,
    ):
        with pytest.raises(ArbiterError, match="whole numbers"):
            await operator.set_collection(ann.player.id, [DeckCard("imp", -1)])
        await operator.set_collection(ann.player.id, [DeckCard(OWNED[0], 4), *OWNED[1:]])
        owned = await client.get_collection()
        match_id, _ = await create(server, [*seats(ann), {"houseBot": "random"}])
        async with aclosing(client.play(lambda: house_bot("clash", "strategist"))) as results:
            await anext(results)
    deck = (await server.view(match_id)).clash.decks[0]
    assert {card.card_id: card.level for card in deck.cards} == {id: card.level for id, card in owned.items()}
