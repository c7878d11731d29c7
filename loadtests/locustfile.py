"""The scenarios. Each plays or watches whole matches, and ends by replaying their records.

With none named, locust runs the mix, in the proportions of their weights.
"""

import json
import os
import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, Final

from answers import Follower, WrongAnswer, count_actions, expect
from gevent import get_hub
from gevent.queue import Queue
from locust import events
from locust.stats import print_error_report, print_stats
from target import HELP, VARIABLE
from visitor import ACTION, CALL_SECONDS, STREAM_SECONDS, Visitor, bearer
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Subprotocol

from arbiter.core.randomness import SEED_BYTES, Rng
from arbiter.games.clash.bots.random import RandomBot
from arbiter.v1.bot_service_pb2 import Attachment, PlayRequest, PlayResponse
from arbiter.v1.bot_service_pb2_grpc import BotServiceStub
from arbiter.v1.match_pb2 import MATCH_STATE_LIVE, Action, Match, MatchView
from arbiter.v1.match_service_pb2 import ListMatchesRequest, SubmitActionRequest
from arbiter.wire.codecs import CODECS

MATCHES_A_BOT: Final = 20

# The matches that this process's frontends are playing, which are sure to end.
_on_show: dict[str, Match] = {}


@events.init_command_line_parser.add_listener
def _add_options(parser: Any) -> None:
    parser.add_argument("--key", default="", env_var="ARBITER_KEY", is_secret=True, help="An operator key")
    parser.add_argument("--trusted-network", action="store_true", env_var=VARIABLE, help=HELP)
    parser.add_argument("--web", default="127.0.0.1:8080", help="The server's web port, for Browser")
    parser.add_argument("--think-seconds", type=float, default=0.2, help="A person's mean time for a move")


@events.init.add_listener
def _start_the_clock(**_: object) -> None:
    # gevent last read the time before the imports, so they would come off --run-time.
    get_hub().loop.update_now()


@events.quitting.add_listener
def _print_summary(environment: Any, **_: object) -> None:
    # Locust leaves this out when it writes JSON.
    if environment.parsed_options.json_file:
        print_stats(environment.stats, current=False)
        print_error_report(environment.stats)


def _random_move(view: MatchView) -> Action:
    moves = view.color_clash.legal_moves
    expect(moves, "a seat that must act has no legal move")
    return Action(move=random.choice(moves[:-1] or moves))


class Frontend(Visitor):
    """Two people at Color Clash. Each thinks, moves by a unary call, and learns of the other by a watch."""

    weight = 10

    def visit(self) -> None:
        created = self.create("color_clash")
        match, tokens, actions = created.match, created.seat_tokens, 0
        _on_show[match.id] = match
        try:
            with self.watching(match, 0, tokens[0]) as first, self.watching(match, 1, tokens[1]) as second:
                views = [first.read_to(1), second.read_to(1)]
                while not views[0].HasField("result"):
                    self.think()
                    view = views[views[0].to_act[0]]
                    request = SubmitActionRequest(
                        match_id=match.id, decision=view.decision, action=_random_move(view)
                    )
                    reply = self.call(self.matches.SubmitAction, request, tokens[view.seat], ACTION)
                    actions += 1
                    views = [first.read_to(reply.view.revision), second.read_to(reply.view.revision)]
                    expect(reply.view == views[view.seat], "the reply and the watch show different views")
                    expect(reply.view.decision == view.decision + 1, "the action did not end its decision")
        finally:
            del _on_show[match.id]
        self.check_record(match, views[0], actions)


class Browser(Visitor):
    """Two people at Color Clash, each with one WebSocket that carries their moves and their news."""

    weight = 10

    def visit(self) -> None:
        created = self.create("color_clash")
        seats, actions = [Follower(0), Follower(1)], 0
        with ExitStack() as stack:
            sockets = [stack.enter_context(self._following(token)) for token in created.seat_tokens]
            began = None
            while True:
                for socket, seat in zip(sockets, seats, strict=True):
                    self._hear(socket, seat)
                if began is not None:
                    self.report(ACTION, "WebSocket", began)
                if seats[0].is_over:
                    break
                self.think()
                view = seats[seats[0].view.to_act[0]].view
                request, began, actions = PlayRequest(), perf_counter(), actions + 1
                expect(view.decision == actions, "a prompt is not for the next decision")
                request.actions.add(
                    match_id=created.match.id, seat=view.seat, decision=actions, action=_random_move(view)
                )
                sockets[view.seat].send(request.SerializeToString())
        self.check_record(created.match, seats[0].view, actions)

    @contextmanager
    def _following(self, token: str) -> Iterator[ClientConnection]:
        url, protocols = f"ws://{self.web}/arbiter.v1.BotService/Play", [Subprotocol("arbiter.proto")]
        with connect(url, subprotocols=protocols, proxy=None) as socket:
            socket.send(json.dumps(dict(bearer(self.key))))
            socket.send(
                PlayRequest(follow=True, attachments=[Attachment(seat_token=token)]).SerializeToString()
            )
            yield socket

    def _hear(self, socket: ClientConnection, seat: Follower) -> None:
        while not (response := PlayResponse.FromString(socket.recv(CALL_SECONDS, decode=False))).prompts:
            expect(not response.refusals, "a move was refused")
        for prompt in response.prompts:
            seat.take(prompt.events, prompt.view)


@dataclass
class _BotMatch:
    match: Match
    seats: list[Follower] = field(default_factory=lambda: [Follower(0), Follower(1)])
    actions: int = 0
    sent_at: float | None = None


class Bot(Visitor):
    """Plays both seats of many Color Clash matches at once, in batches on one stream, with no thinking."""

    weight = 1

    def visit(self) -> None:
        created = [self.create("color_clash") for _ in range(MATCHES_A_BOT)]
        played = {new.match.id: _BotMatch(new.match) for new in created}
        first = PlayRequest()
        for token in [token for new in created for token in new.seat_tokens]:
            first.attachments.add(seat_token=token)
        outbox = Queue(items=[first])
        requests: Iterator[PlayRequest] = iter(outbox.get, None)
        stream = BotServiceStub(self.channel).Play(
            requests, metadata=bearer(self.key), timeout=STREAM_SECONDS
        )
        try:
            while not all(seat.is_over for one in played.values() for seat in one.seats):
                response = next(stream, None)
                if response is None:
                    raise WrongAnswer("the stream ended before its matches")
                if (request := self._answer(response, played)).actions:
                    outbox.put(request)
            outbox.put(None)
            expect(not any(late.prompts for late in stream), "a prompt came after its match had ended")
        finally:
            outbox.put(None)
            stream.cancel()
        for one in played.values():
            self.check_record(one.match, one.seats[0].view, one.actions)

    def _answer(self, response: PlayResponse, played: dict[str, _BotMatch]) -> PlayRequest:
        for refusal in response.refusals:
            raise WrongAnswer(f"refused with {refusal.reason}")
        request = PlayRequest()
        for prompt in response.prompts:
            expect(prompt.match_id in played, "a prompt is for a match that is not on the stream")
            one, view = played[prompt.match_id], prompt.view
            one.seats[prompt.seat].take(prompt.events, view)
            if one.sent_at is not None:
                self.report(ACTION, "Play", one.sent_at)
                one.actions, one.sent_at = one.actions + 1, None
            expect(view.decision == one.actions + 1, "a prompt is not for the next decision")
            if prompt.seat in view.to_act:
                one.sent_at = perf_counter()
                request.actions.add(
                    match_id=prompt.match_id,
                    seat=prompt.seat,
                    decision=view.decision,
                    action=_random_move(view),
                )
        return request


class Battler(Visitor):
    """Two people at Clash. Each seals a random legal deck, and then both watch the battle."""

    weight = 3

    def visit(self) -> None:
        created = self.create("clash")
        match, tokens, codec = created.match, created.seat_tokens, CODECS["clash"]
        with self.watching(match, 0, tokens[0]) as first, self.watching(match, 1, tokens[1]) as second:
            for seat, watch in enumerate([first, second]):
                self.think()
                shown = watch.read_to(seat)
                expect(not shown.clash.decks, "a deck is shown before both are in")
                view: Any = codec.read_view(shown)
                view.rng = Rng(os.urandom(SEED_BYTES))
                request = SubmitActionRequest(match_id=match.id, decision=shown.decision)
                codec.write_action(RandomBot().act(view), request.action)
                self.call(self.matches.SubmitAction, request, tokens[seat], ACTION)
            last_view = first.read_to_end()
            expect(second.read_to_end().result == last_view.result, "the seats were shown different results")
        self.check_record(match, last_view, 2)


class Spectator(Visitor):
    """Lists the live matches and watches a frontend's. If there is none, it has two house bots play."""

    weight = 6

    def visit(self) -> None:
        self.think()
        live = ListMatchesRequest(state=MATCH_STATE_LIVE)
        listed = self.call(self.matches.ListMatches, live, self.key).matches
        expect(all(match.state == MATCH_STATE_LIVE for match in listed), "a listed match is not live")
        began, shows = perf_counter(), list(_on_show.values())
        match = random.choice(shows) if shows else self.create("color_clash", "random").match
        with self.watching(match) as watch:
            last_view = watch.read_to_end()
        record = self.check_record(match, last_view, None)
        if not shows:
            actions = count_actions(record)
            share = (perf_counter() - began) / actions
            for _ in range(actions):
                self.report(ACTION, "House bot", perf_counter() - share)
