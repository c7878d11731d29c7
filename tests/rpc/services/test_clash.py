import asyncio

import pytest
from google.protobuf.json_format import MessageToDict, MessageToJson

from arbiter.cards import catalog_csv
from arbiter.games.clash import Catalog
from arbiter.games.clash.combat.effects import AFFINITY_BONUSES, LINK_EFFECTS
from arbiter.games.clash.combat.odds import Series
from arbiter.games.clash.decks.cards import dump_card
from arbiter.games.clash.decks.catalog import built_in_catalog
from arbiter.match.record import verify
from arbiter.rpc.services.clash import SLICE_BATTLES
from arbiter.v1 import clash_pb2
from arbiter.v1.clash_pb2 import CollapseTiming
from tests.games.clash.battles import TIMING_DECIDES, card, line_up
from tests.games.clash.test_vectors import BATTLES
from tests.offline.runs import arbiter
from tests.records import record_from_json
from tests.servers import OPERATOR_KEY, Client, eventually, refused

FIRE = ["mortar-newt", "kiln-hound", "furnace-mastiff", "lantern-moth", "soot-newt"]


def named(*ids):
    return {"cards": [{"cardId": card_id} for card_id in ids]}


def defined(cards):
    """A line-up of cards in the vectors' form."""
    return {
        "cards": [
            {
                "definition": {key: value for key, value in each.items() if key not in ("level", "traits")}
                | {"affinity": f"AFFINITY_{each['affinity'].upper()}"},
                "level": each.get("level", 0),
                "traits": each.get("traits", {}),
            }
            for each in cards
        ]
    }


def made(text):
    return defined(dump_card(card(part)) for part in text.split(","))


# Every battle runs to round 100, so the largest odds would take many seconds even when compiled.
ENDLESS = {"a": made("a, b, c, d, e"), "b": made("a, b, c, d, e")}
ONE = named("puffball")
ROUND_END = "COLLAPSE_TIMING_ROUND_END"
LONG_CALLS = {"EstimateOdds": {"battles": 20_000}, "FindBestOrder": {"battlesPerOrder": 200}}


async def test_the_pages_of_the_catalog_hold_each_card_once_and_the_formats(server):
    ids, token = [], ""
    for size in 25, 25, 10:
        page = await server.ListCatalog(pageSize=25, pageToken=token)
        assert (len(page.cards), [caps.name for caps in page.formats]) == (size, ["standard", "open"])
        ids, token = ids + [each.id for each in page.cards], page.next_page_token
    assert (ids, token) == ([each.id for each in built_in_catalog()], "")


async def test_validation_gives_every_fault_and_how_much_of_each_cap_is_used(server):
    deck = named("caldera-newt", "nobody", "caldera-newt", "cyclone-falcon")
    deck["cards"][3] |= {"level": 26, "traits": {"hp": 2}}
    verdict = MessageToDict(await server.ValidateDeck(deck=deck))
    assert [(fault["kind"], fault.get("lane")) for fault in verdict["faults"]] == [
        ("KIND_WRONG_SIZE", None),
        ("KIND_UNKNOWN_CARD", 1),
        ("KIND_REPEATED_CARD", 2),
        ("KIND_OVER_STAGE3_CARDS", None),
        ("KIND_OVER_TOTAL_TIER", None),
        ("KIND_OVER_TOTAL_LEVEL", None),
    ]
    assert verdict["usage"] == {"stage3Cards": 3, "totalTier": 15, "totalLevel": 26, "totalTraitRanks": 2}
    assert verdict["format"]["maxTotalTier"] == 12


async def test_a_match_refuses_what_validation_faults_and_accepts_what_it_passes(server):
    caps = {"maxTotalTier": 11}
    match_id, tokens = await server.create(clash={"format": caps})
    [fault] = (await server.ValidateDeck(deck=named(*FIRE), format=caps)).faults
    with refused("INVALID_DECK", "INVALID_ARGUMENT") as caught:
        await server.SubmitAction(tokens[0], matchId=match_id, decision=1, action={"deck": named(*FIRE)})
    assert fault.message in caught.value.details()
    cheaper = named("cinder-pup", *FIRE[1:])
    assert not (await server.ValidateDeck(deck=cheaper, format=caps)).faults
    await server.SubmitAction(tokens[0], matchId=match_id, decision=1, action={"deck": cheaper})


async def test_a_face_has_level_and_traits_worked_in_and_says_nothing_of_dodge(server):
    cards = made("a raw_atk=1500 raw_spd=60 hp=30, a raw_atk=1500 raw_spd=60 hp=30 dodge=9")["cards"]
    cards[1]["traits"] = {"dodge": 5}
    plain, dodger, trained = (await server.GetFaces(cards=[*cards, cards[0] | {"level": 50}])).faces
    assert (plain.atk, trained.atk, trained.hp) == (24, 36, 45)
    assert plain == dodger


async def test_links_come_with_their_members_and_effect(server):
    found = await server.GetLinks(lineUp=named("tin-page", "weir-eel", "rill-elver"))
    assert MessageToDict(found)["links"] == [
        {
            "affinity": "AFFINITY_WATER",
            "tier": 1,
            "cardIds": ["weir-eel", "rill-elver"],
            "effect": "up to 1 of each hit goes straight to HP",
        }
    ]


async def test_a_resolved_battle_is_the_vectors_and_its_events_alone_track_the_field(server):
    for vector in BATTLES[::9]:
        battle = await server.ResolveBattle(
            a=defined(vector["a"]), b=defined(vector["b"]), seed=vector["seed"]
        )
        assert (battle.digest, len(battle.log)) == (vector["digest"], vector["lines"])
        assert battle.winner == battle.events[-1].end.winner
        lanes, hp = {}, {}
        for event in battle.events:
            match event.WhichOneof("kind"):
                case "fielded":
                    key = event.fielded.card.side, event.fielded.card.card_id
                    lanes[key], hp[key] = event.fielded.card.lane, event.fielded.face.hp
                case "collapse":
                    lanes |= {(place.side, place.card_id): place.lane for place in event.collapse.cards}
                case "heal":
                    hp[event.heal.card.side, event.heal.card.card_id] += event.heal.amount
                case "hit":
                    hit, key = event.hit, (event.hit.defender.side, event.hit.defender.card_id)
                    hp[key] = max(0, hp[key] - (hit.hit - hit.soak + hit.burst - hit.absorbed))
                    assert (hit.hp, hit.defender.lane) == (hp[key], lanes[key])


async def test_a_battle_with_no_seed_gets_a_new_one_that_repeats_it(server):
    sides = {"a": named(*FIRE), "b": named(*FIRE)}
    first, second = await server.ResolveBattle(**sides), await server.ResolveBattle(**sides)
    assert first.seed != second.seed
    assert await server.ResolveBattle(**sides, seed=first.seed) == first


async def test_a_matchs_battle_is_the_one_that_its_seed_resolves(server):
    decks = [named(*FIRE), named(*reversed(FIRE))]
    match_id, tokens = await server.create(clash={}, seed="same")
    for token, deck in zip(tokens, decks, strict=True):
        await server.SubmitAction(token, matchId=match_id, decision=1, action={"deck": deck})
    resolved = await server.ResolveBattle(a=decks[0], b=decks[1], seed="same")
    assert (await server.GetRecord(matchId=match_id)).record.digest == resolved.digest


async def test_the_rules_tables_are_the_engines(server):
    tables = await server.DescribeRules()
    assert [cell.bonus for cell in tables.affinity_bonuses] == list(AFFINITY_BONUSES.values())
    assert MessageToDict(tables.affinity_bonuses[1]) == {
        "attacker": "AFFINITY_FIRE",
        "defender": "AFFINITY_NATURE",
        "bonus": 2,
    }
    assert [link.effect for link in tables.link_effects] == [link.effect for link in LINK_EFFECTS]


async def test_a_fielded_card_has_its_level_and_trait_ranks(server):
    trained = {"cards": [{"cardId": "puffball", "level": 7, "traits": {"armor": 2, "dodge": 5}}]}
    fielded = (await server.ResolveBattle(a=trained, b=ONE)).events[0].fielded
    assert (fielded.face.level, MessageToDict(fielded.traits)) == (7, {"armor": 2, "dodge": 5})


async def test_a_match_and_the_tools_follow_the_collapse_setting_and_its_record_verifies(server):
    decks = [named(*FIRE), named(*reversed(FIRE))]
    sides = {"a": decks[0], "b": decks[1], "seed": "same"}
    digests = []
    for collapse in ("COLLAPSE_TIMING_AT_ONCE", ROUND_END):
        match_id, tokens = await server.create(clash={"collapse": collapse}, seed="same")
        view = await server.view(match_id, tokens[0])
        for token, deck in zip(tokens, decks, strict=True):
            await server.SubmitAction(token, matchId=match_id, decision=1, action={"deck": deck})
        record = (await server.GetRecord(matchId=match_id)).record
        assert view.clash.collapse == record.clash.collapse == CollapseTiming.Value(collapse)
        verify(record_from_json(MessageToJson(record).encode()))
        assert (await server.ResolveBattle(**sides, collapse=collapse)).digest == record.digest
        assert (await server.ResolveBattle(**sides, matchId=match_id)).digest == record.digest
        digests.append(record.digest)
    assert digests[0] != digests[1]
    a, b = map(made, TIMING_DECIDES)
    for call in (server.EstimateOdds, server.FindBestOrder):
        assert [(await call(a=a, b=b, **more)).odds.wins for more in ({}, {"collapse": ROUND_END})] == [
            0,
            1000,
        ]


async def test_the_tools_refuse_a_match_that_is_hidden_missing_or_of_another_game(server):
    hidden, tokens = await server.create(clash={}, noSpectators=True)
    assert len((await server.ListCatalog(tokens[0], matchId=hidden)).cards) == 60
    other_game, _ = await server.create()
    for match_id, reason in [
        (hidden, "NO_SPECTATORS"),
        ("gone", "MATCH_NOT_FOUND"),
        (other_game, "INVALID_REQUEST"),
    ]:
        with refused(reason):
            await server.ListCatalog(matchId=match_id)
    with refused("INVALID_SETTINGS"):
        await server.ResolveBattle(a=ONE, b=ONE, collapse=9)


async def test_odds_and_best_order_from_the_workers_are_those_of_the_engine(server):
    a, b = "a hp=40 dodge=10", "a hp=40 dodge=5"
    odds = (await server.EstimateOdds(a=made(a), b=made(b), battles=250, seed="s")).odds
    expected = Series(line_up(a), line_up(b), "s", 250).fight()
    assert (odds.battles, odds.wins, odds.losses) == (250, expected.wins, expected.losses)
    assert (odds.score_low, odds.score_high) == expected.interval

    found = await server.FindBestOrder(
        a=made("wall hp=15 atk=1, hero hp=1 atk=50"), b=made("x hp=100 mov=20")
    )
    assert [each.definition.id for each in found.best.cards] == ["hero", "wall"]
    assert (found.odds.wins, found.given_odds.losses) == (1000, 1000)


@pytest.mark.parametrize(
    ("method", "fields", "reason", "words"),
    [
        ("ListCatalog", {"pageToken": "?"}, "INVALID_REQUEST", "page_token"),
        ("ValidateDeck", {"format": {"name": "wild"}}, "INVALID_SETTINGS", "'wild'"),
        ("GetFaces", {"cards": ONE["cards"] * 201}, "INVALID_REQUEST", "at most 200"),
        ("GetFaces", {"cards": [{"cardId": "puffball", "level": 101}]}, "INVALID_DECK", "card 0: level"),
        ("GetFaces", {"cards": [{"definition": {"id": "x"}}]}, "INVALID_REQUEST", "affinity is unset"),
        ("GetFaces", {"cards": [{"definition": {"id": "x", "affinity": 1}}]}, "INVALID_REQUEST", "stage"),
        ("GetLinks", {}, "INVALID_DECK", "line_up: a line-up has 1 to 5 cards, not 0"),
        (
            "ResolveBattle",
            {"a": ONE, "b": named("x", "x")},
            "INVALID_DECK",
            "b: card 1: 'x' is also card 0; card 0",
        ),
        ("ResolveBattle", {"a": ONE, "b": ONE, "seed": "s" * 257}, "INVALID_REQUEST", "256 bytes"),
        ("EstimateOdds", {"a": ONE, "b": ONE, "battles": 20_001}, "INVALID_REQUEST", "at most 20000"),
        ("EstimateOdds", {"a": ONE, "b": ONE, "seed": "s" * 201}, "INVALID_REQUEST", "200 bytes"),
        ("FindBestOrder", {"a": ONE, "b": ONE, "battlesPerOrder": 201}, "INVALID_REQUEST", "at most 200"),
    ],
)
async def test_a_bad_request_is_refused_with_its_cause(server, method, fields, reason, words):
    with refused(reason, "INVALID_ARGUMENT") as caught:
        await getattr(server, method)(**fields)
    assert words in caught.value.details()


@pytest.mark.parametrize("method", LONG_CALLS)
async def test_a_cancelled_simulation_stops_costing_and_never_held_up_other_calls(
    server, monkeypatch, method
):
    slices, run = [], server.replica.workers.run

    def counted(work, series):
        slices.append(series)
        return run(work, series)

    monkeypatch.setattr(server.replica.workers, "run", counted)
    call = getattr(server, method)(**ENDLESS, **LONG_CALLS[method])
    await eventually(lambda: len(slices) >= 2)
    assert (await server.ListCatalog()).cards
    assert call.cancel()
    await eventually(lambda: server.metric("arbiter_calls_total", code="CANCELLED"))
    sent = len(slices)
    # Were the first call still running, its slices would take turns with these three.
    await server.EstimateOdds(a=ONE, b=ONE, battles=3 * SLICE_BATTLES)
    assert len(slices) == sent + 3
    assert max(series.battles for series in slices) == SLICE_BATTLES


async def test_one_callers_simulations_wait_for_each_other_and_not_anothers(start_server, monkeypatch):
    server = await start_server(operator_keys={OPERATOR_KEY: ""})
    key = (await server.CreatePlayer(OPERATOR_KEY)).key
    started, busy, run = [], asyncio.Event(), server.replica.workers.run

    async def stalled(work, series):
        started.append(series.battles)
        await busy.wait()
        return await run(work, series)

    monkeypatch.setattr(server.replica.workers, "run", stalled)
    calls = [server.EstimateOdds(key, a=ONE, b=ONE, battles=1) for _ in range(10)]
    await eventually(lambda: len(started) >= 4)
    calls.append(server.EstimateOdds(OPERATOR_KEY, a=ONE, b=ONE, battles=2))
    await eventually(lambda: 2 in started)
    assert started == [1, 1, 1, 1, 2]
    busy.set()
    assert [answer.odds.battles for answer in await asyncio.gather(*calls)] == [1] * 10 + [2]


async def test_a_new_catalog_serves_new_matches_and_leaves_a_live_one_alone(start_process, tmp_path):
    with start_process() as old:
        async with Client(old.address) as client:
            match_id, tokens = await client.create(clash={}, seed="same")
            await client.SubmitAction(tokens[0], matchId=match_id, decision=1, action={"deck": named(*FIRE)})
            expected = await client.ResolveBattle(a=named(*FIRE), b=named(*FIRE), seed="same")
    (tmp_path / "own.csv").write_text(catalog_csv(Catalog(map(card, FIRE))))
    async with Client(start_process("--catalog", tmp_path / "own.csv").address) as client:
        assert [each.affinity for each in (await client.ListCatalog()).cards] == [clash_pb2.AFFINITY_NONE] * 5
        new_id, new_tokens = await client.create(clash={})
        assert len((await client.view(new_id, new_tokens[0])).clash.catalog) == 5
        await client.SubmitAction(tokens[1], matchId=match_id, decision=1, action={"deck": named(*FIRE)})
        record = (await client.GetRecord(matchId=match_id)).record
        assert (record.digest, len(record.clash.catalog)) == (expected.digest, 60)


async def test_the_tools_work_on_a_matchs_own_catalog_and_caps_after_a_restart_with_another(
    start_process, tmp_path
):
    own = Catalog(card(f"own{number} fire") for number in range(120))
    (tmp_path / "own.csv").write_text(catalog_csv(own))
    first = start_process("--catalog", tmp_path / "own.csv")
    async with Client(first.address) as client:
        match_id, _ = await client.create(clash={"format": {"name": "open"}})
    first.kill()
    deck = {"cards": [{"cardId": f"own{number}", "level": 100} for number in range(5)]}
    address = start_process().address
    async with Client(address) as client:
        assert (await client.ValidateDeck(deck=deck)).faults
        assert not (await client.ValidateDeck(deck=deck, matchId=match_id)).faults
        assert len((await client.GetFaces(**deck, matchId=match_id)).faces) == 5
        assert (await client.GetLinks(lineUp=deck, matchId=match_id)).links[0].tier == 3
        one = named("own0")
        assert (await client.EstimateOdds(a=deck, b=one, battles=3, matchId=match_id)).odds.battles == 3
    assert arbiter(
        "cards", "--match", match_id, "--address", address, "--format", "csv"
    ).stdout == catalog_csv(own)
