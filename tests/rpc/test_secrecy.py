"""Two matches that differ only in what a viewer cannot see must send that viewer the same bytes."""

import random
from collections import deque

import grpc
import pytest
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message_factory import GetMessageClass

from arbiter.core.randomness import Stream, seed_from_text
from arbiter.games.color_clash import Card
from arbiter.games.color_clash.position import DECK
from arbiter.store.database.sqlite.sql import SqliteSql
from arbiter.v1 import color_clash_pb2 as cc
from tests.rpc.web.callers import ANY_PORT
from tests.rpc.web.sockets import SUBPROTOCOLS, calling
from tests.servers import METHODS, OPERATOR_KEY, Client, refused


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    monkeypatch.setattr(SqliteSql, "now_ms", lambda _: 1_700_000_000_000)


class Wiretap:
    """Keeps every byte that one viewer is sent, less the match's own id and commitment."""

    def __init__(self, server, match, token):
        self.server, self.match, self.token, self.heard = server, match, token, []

    async def call(self, name, **fields):
        method = METHODS[name]
        path, metadata = (
            f"/{method.containing_service.full_name}/{name}",
            [("authorization", f"Bearer {self.token}")],
        )
        request = ParseDict(fields, GetMessageClass(method.input_type)()).SerializeToString()
        call = self.server.channel.unary_stream(path)(request, metadata=metadata if self.token else [])
        try:
            sent = await call.read()
            call.cancel()
        except grpc.RpcError as error:
            sent = repr(
                (error.code(), error.details(), error.trailing_metadata()["grpc-status-details-bin"])
            ).encode()
        self.hear(name, sent)

    async def follow(self, subprotocol):
        """What a WebSocket is first told of the match."""
        name, fields = (
            ("Play", {"follow": True}) if self.token else ("WatchMatch", {"matchId": self.match.id})
        )
        async with calling(self.server, name, self.token, subprotocol, **fields) as socket:
            while self.match.id.encode() not in (sent := await socket.frame()) and self.token:
                pass
        self.hear(name, sent)

    def hear(self, name, sent):
        for public in self.match.id.encode(), self.match.commitment.encode():
            sent = sent.replace(public, b"")
        self.heard.append((name, sent))

    async def ask_for_everything(self, decision, actions, seats):
        where = {"matchId": self.match.id}
        for name in "GetMatch", "WatchMatch", "GetRecord", "ReplayMatch":
            await self.call(name, **where)
        await self.call("GetMatch", **where, seat=decision % seats)
        await self.call("ListMatches", pageSize=1)
        await self.call("Play")
        if self.token != OPERATOR_KEY:
            await self.follow(SUBPROTOCOLS[decision % 2])
        for action in actions:
            await self.call("SubmitAction", **where, decision=decision, action=action)


def unseen_places(deck, log, viewer):
    """The places in the shuffled deck of the cards that `viewer` was never shown."""
    pile, hands, shown = deque(range(len(deck))), {}, set()
    for verb, *words in map(str.split, log):
        if verb in ("deal", "draw", "take"):
            hands.setdefault(int(words[0]), []).extend(pile.popleft() for _ in words[1:])
        elif verb == "open":
            while str(Card(deck[pile[0]])) != words[0]:
                shown.add(pile[0])
                pile.rotate(-1)
            pile.popleft()
        elif verb == "play":
            hand = hands[int(words[0])]
            hand.remove(next(place for place in reversed(hand) if str(Card(deck[place])) == words[1]))
    hidden = [*pile, *(place for seat, hand in hands.items() if seat != viewer for place in hand)]
    return [place for place in hidden if place not in shown]


async def tap_a_match(server, seed, seats, viewer, moves):
    """Plays `moves`, or fills that list if it is empty. Returns what the viewer heard, and the log."""
    rng, scripted = random.Random(seed), bool(moves)
    created = await server.CreateMatch(colorClash={}, seats=[{}] * seats, seed=str(seed))
    match_id, tokens = created.match.id, created.seat_tokens
    tap = Wiretap(server, created.match, "" if viewer is None else tokens[viewer])
    for step in range(len(moves) or 30):
        turn = (await server.view(match_id)).to_act[0]
        view = await server.view(match_id, tokens[turn])
        if not scripted:
            if min(view.color_clash.hand_sizes) == 1 or view.color_clash.draw_pile_size < 25:
                break
            moves.append(rng.choice(view.color_clash.legal_moves))
        legal = view.color_clash.legal_moves if turn == viewer else ()
        tries = random.Random(step).sample([move for move in cc.Move.values() if move not in legal], 3)
        await tap.ask_for_everything(view.decision, [{"move": move} for move in tries], seats)
        request = {"matchId": match_id, "decision": view.decision, "action": {"move": moves[step]}}
        await (
            tap.call("SubmitAction", **request)
            if turn == viewer
            else server.SubmitAction(tokens[turn], **request)
        )
    await server.AbortMatch(matchId=match_id)
    return tap.heard, (await server.GetRecord(matchId=match_id)).record.log


@pytest.mark.parametrize(
    ("seed", "seats", "viewer"), [(1, 2, 0), (2, 2, 1), (3, 2, None), (4, 3, 2), (5, 4, None), (6, 6, 1)]
)
async def test_cards_that_a_viewer_cannot_see_change_no_byte_sent_to_it(
    start_server, tmp_path, request, seed, seats, viewer
):
    unshuffled, sources = DECK.copy(), list(range(len(DECK)))
    Stream(seed_from_text(str(seed)), "color-clash/hand/1").shuffle(sources)
    deck = [unshuffled[source] for source in sources]
    moves = []
    heard, log = await tap_a_match(await start_server(web=ANY_PORT), seed, seats, viewer, moves)
    places = unseen_places(deck, log, viewer)
    # The shuffle moves the same places whatever is in them. The compiled position reads this list too.
    request.addfinalizer(lambda: DECK.__setitem__(slice(None), unshuffled))
    for place, other in zip(places, random.Random(seed).sample(places, len(places)), strict=True):
        DECK[sources[place]] = deck[other]
    twin_heard, twin_log = await tap_a_match(
        await start_server(f"sqlite:///{tmp_path}/twin.db", web=ANY_PORT), seed, seats, viewer, moves
    )
    assert len(moves) > 10
    assert log != twin_log
    assert heard == twin_heard


@pytest.mark.parametrize("viewer", [1, None])
async def test_a_sealed_deck_changes_no_byte_sent_to_the_other_side(start_server, tmp_path, viewer):
    heard, decks = [], []
    for side in 0, 1:
        server = await start_server(f"sqlite:///{tmp_path}/{side}.db", web=ANY_PORT)
        house_match, _ = await server.create(clash={}, seats=[{"houseBot": "random"}] * 2, seed="decks")
        battle = [update async for update in server.WatchMatch(matchId=house_match)][-1]
        decks.append(MessageToDict(battle.view.clash.decks[side]))
        created = await server.CreateMatch(clash={}, seats=[{}, {}])
        await server.SubmitAction(
            created.seat_tokens[0], matchId=created.match.id, decision=1, action={"deck": decks[-1]}
        )
        tap = Wiretap(server, created.match, "" if viewer is None else created.seat_tokens[viewer])
        await tap.ask_for_everything(1, [{"deck": {}}, {"deck": {"cards": decks[0]["cards"][:4]}}], 1)
        heard.append(tap.heard)
    assert decks[0] != decks[1]
    assert heard[0] == heard[1]


async def test_no_secret_reaches_a_reply_log_or_metric_early_and_no_token_is_stored(start_process, tmp_path):
    (tmp_path / "keys").write_text(OPERATOR_KEY)
    process = start_process("--operator-keys", tmp_path / "keys", "--log-level", "debug", "--web", ANY_PORT)
    text_seed, entropy = "a-chosen-seed", "e7" * 32
    async with Client(process.address) as client:
        client.addresses = process.addresses
        player_key = (await client.CreatePlayer(OPERATOR_KEY)).key
        [code] = filter(
            None,
            (await client.CreateTable(player_key, clash={}, seats=[{}, {"invited": True}])).invitation_codes,
        )
        credentials, replies, matches = [OPERATOR_KEY, player_key, code], [], []
        for fields in {"seed": text_seed}, {"waitForJoins": True}:
            created = await client.CreateMatch(OPERATOR_KEY, colorClash={}, seats=[{}, {}], **fields)
            match_id, tokens = created.match.id, created.seat_tokens
            if "waitForJoins" in fields:
                for token in tokens:
                    await client.JoinMatch(
                        token, matchId=match_id, entropy=entropy, commitment=created.match.commitment
                    )
            await client.move(match_id, tokens)
            for token in "", OPERATOR_KEY, *tokens:
                tap = Wiretap(client, created.match, token)
                await tap.ask_for_everything(2, [{"move": "MOVE_UNSPECIFIED"}], 2)
                await tap.call("GetMatch", matchId=tokens[0])
                replies += [sent for _, sent in tap.heard]
            credentials += tokens
            matches.append(match_id)
        shown = b"".join([*replies, process.log_path.read_bytes(), process.metrics_text().encode()])
        secrets = [seed_from_text(text_seed).hex(), entropy]
        for match_id in matches:
            await client.AbortMatch(OPERATOR_KEY, matchId=match_id)
            record = (await client.GetRecord(matchId=match_id)).record
            secrets += [record.secret, record.terms_digest]
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("arbiter.db*"))
    assert matches[0].encode() in shown and matches[0].encode() in stored
    assert not [secret for secret in secrets if secret.encode() in shown or bytes.fromhex(secret) in shown]
    assert text_seed.encode() not in shown + stored
    assert not [secret for secret in credentials if secret[-24:].encode() in shown + stored]


async def test_no_record_of_a_shared_deal_is_released_until_all_its_matches_are_over(start_server):
    server = await start_server(operator_keys={OPERATOR_KEY: ""})
    (first, _), (second, _) = [await server.create(OPERATOR_KEY, seed="duplicate") for _ in range(2)]
    await server.AbortMatch(OPERATOR_KEY, matchId=first)
    with refused("DEAL_IN_PLAY", "FAILED_PRECONDITION"):
        await server.GetRecord(matchId=first)
    with refused("DEAL_IN_PLAY"):
        await server.ReplayMatch(matchId=first).read()
    await server.AbortMatch(OPERATOR_KEY, matchId=second)
    assert (await server.GetRecord(matchId=first)).record.match_id == first
