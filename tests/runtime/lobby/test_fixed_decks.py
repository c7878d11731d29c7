"""Decks that an operator gives seats in advance."""

import pytest

from arbiter.games.clash.decks.catalog import built_in_catalog
from arbiter.match.record import Altered, verify
from arbiter.wire.record import read_record
from arbiter_client import verify_record
from tests.servers import OPERATOR_KEY as KEY
from tests.servers import eventually, refused

IDS = [card.id for card in built_in_catalog().cheapest_first]


def deck(ids, **fields):
    return {"cards": [{"cardId": id, **fields} for id in ids]}


LEGAL, BOSS = deck(IDS[:5]), deck(IDS[-2:], level=100)


async def verified_record(server, match_id):
    record = (await server.GetRecord(matchId=match_id)).record
    verify_record(record, (await server.GetPublicKey()).public_key)
    return record


@pytest.mark.parametrize("boss", [0, 1])
async def test_a_fixed_deck_is_under_no_cap_and_stays_sealed_until_the_battle(here, there, people, boss):
    ann, away, _ = people
    seats = [{"playerId": ann.id}]
    seats.insert(boss, {"playerId": away.id, "fixedDeck": BOSS})
    created = await here.CreateMatch(KEY, clash={}, seats=seats, waitForJoins=True)
    match_id = created.match.id
    assert not created.seat_tokens[boss] and created.match.seats[boss].HasField("fixed_deck")
    assert (await there.JoinMatch(ann.key, matchId=match_id)).view.to_act == [1 - boss]
    for token in "", ann.key, KEY:
        got = await there.GetMatch(token, matchId=match_id)
        update = await there.WatchMatch(token, matchId=match_id).read()
        for view in got.view, update.view:
            view.clash.ClearField("catalog")
        assert IDS[-1] not in str([got, update, created, await there.GetTimeline(KEY, matchId=match_id)])
    with refused("ALREADY_ACTED"):
        await there.SubmitAction(away.key, matchId=match_id, decision=1, action={"deck": LEGAL})

    fought = await there.SubmitAction(ann.key, matchId=match_id, decision=1, action={"deck": LEGAL})
    assert [card.card_id for card in fought.view.clash.decks[boss].cards] == IDS[-2:]
    fielded = [event.clash.fielded for event in fought.events if event.clash.HasField("fielded")]
    assert len(fielded) == 7 and [each.card.lane for each in fielded if each.face.level == 100] == [1, 2]
    await here.DeletePlayer(KEY, playerId=away.id)
    record = await verified_record(here, match_id)
    record.seats[boss].fixed_deck.cards[0].level -= 1
    with pytest.raises(Altered, match="terms"):
        verify(read_record(record))


async def test_two_fixed_decks_fight_at_once_and_the_result_counts(here, there, people):
    seats = [
        {"playerId": one.id, "fixedDeck": cards} for one, cards in zip(people, (LEGAL, BOSS), strict=False)
    ]
    request = {"clash": {}, "seats": seats, "rated": True, "clock": {"decisionMs": 100}, "requestId": "once"}
    match = (await here.CreateMatch(KEY, **request)).match
    assert match.HasField("result") and match.end_time == match.create_time
    assert list((await here.ListMatches(KEY)).matches) == [match]
    assert list((await there.WatchResults(KEY).read()).matches) == [match]
    assert (await there.CreateMatch(KEY, **request)).match == match
    assert (await verified_record(there, match.id)).end_time == match.end_time
    assert (await there.ReplayMatch(matchId=match.id).read()).steps[-1].views[0].result == match.result
    assert not (await there.ListMyMatches(people[0].key)).matches

    async def counted():
        return (await there.GetRating(people[0].key, game="clash")).rating.matches

    await eventually(counted)
    assert here.metric("arbiter_matches_finished_total") == 1 and not here.metric("arbiter_live_matches")


@pytest.mark.parametrize(
    ("seat", "reason", "said"),
    [
        ({"fixedDeck": {}}, "INVALID_DECK", "1 to 5 cards, not 0"),
        ({"fixedDeck": deck(IDS[:6])}, "INVALID_DECK", "1 to 5 cards, not 6"),
        ({"fixedDeck": deck([IDS[0]] * 2)}, "INVALID_DECK", "is also card 0"),
        ({"fixedDeck": deck(["no such"])}, "INVALID_DECK", "seat 1's fixed_deck: card 0: 'no such'"),
        ({"fixedDeck": deck(IDS[:1], level=101)}, "INVALID_DECK", "level"),
        ({"fixedDeck": BOSS, "houseBot": "random"}, "INVALID_REQUEST", "house_bot"),
    ],
)
async def test_a_fixed_deck_that_breaks_the_ruling_is_refused_with_the_cause(server, seat, reason, said):
    with refused(reason) as caught:
        await server.create(clash={}, seats=[{}, seat])
    assert said in caught.value.details()


async def test_only_an_operator_fixes_a_deck_and_only_in_clash(server):
    key, seats = (await server.CreatePlayer()).key, [{}, {"fixedDeck": BOSS}]
    with refused("OPERATOR_ONLY"):
        await server.CreateTable(key, clash={}, seats=seats)
    with refused("INVALID_REQUEST"):
        await server.create(seats=seats)
