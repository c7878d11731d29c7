"""One seat of one match: what it has seen, its bot, and the answer that it owes."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Final, TypeAlias

from arbiter.core.errors import ArbiterError, refused
from arbiter.core.game import AnyBot, Event
from arbiter.core.randomness import SEED_BYTES, Rng, derive, seed_from_text
from arbiter.core.refusal import Refusal
from arbiter.v1 import bot_service_pb2 as pb
from arbiter.v1 import match_pb2
from arbiter.wire.codec import Codec
from arbiter.wire.codecs import CODECS_BY_FIELD
from arbiter_client._connection import Outage
from arbiter_client._decoding import add_events, read_view
from arbiter_client._result import SeatResult

# A bot's class, or one for each game by the game's name.
Bots: TypeAlias = Callable[[], AnyBot] | Mapping[str, Callable[[], AnyBot]]

ENTROPY_BYTES: Final = 32


class Seat:
    """`think` runs in the bots' thread, and alone uses the private fields. The rest belongs to the loop."""

    def __init__(self, match_id: str, number: int, bots: Bots, seed: str) -> None:
        self.match_id = match_id
        self.number = number
        self.events: list[Event] = []
        self.revision = 0
        self.join: pb.PlayJoin | None = None
        # The last decision that the bot was asked about, or -1 once the seat is done; and its answer.
        self.decision = 0
        self.answer: pb.PlayAction | None = None
        # Which of the connections last prompted the seat.
        self.stream = 0
        self.outage: Outage | None = None
        self._bots = bots
        self._bot: AnyBot | None = None
        self._codec: Codec | None = None
        self._history: list[Event] = []
        # With the match's own seed, these are the draws that the bot would get in-process.
        self._rng = Rng(derive(seed_from_text(seed), f"bot/{number}") if seed else os.urandom(SEED_BYTES))

    def __str__(self) -> str:
        return f"match {self.match_id}, seat {self.number}"

    def see(self, messages: Any) -> None:
        """Takes events in order. A new stream may start with some that the seat has had."""
        if messages := messages[:]:
            last = messages[-1].revision
            if last > self.revision:
                add_events(messages[max(0, len(messages) - (last - self.revision)) :], self.events)
                self.revision = last

    def joining(self, match: match_pb2.Match) -> pb.PlayJoin:
        """Always the first join: a server that has seen the entropy must not get to commit again."""
        if self.join is None:
            entropy = "" if match.seed_chosen else os.urandom(ENTROPY_BYTES).hex()
            self.join = pb.PlayJoin(
                match_id=self.match_id, seat=self.number, entropy=entropy, commitment=match.commitment
            )
        return self.join

    def think(self, message: match_pb2.MatchView, decision: int, events: int) -> pb.PlayAction:
        """The bot's answer to a view that follows the first `events` events."""
        codec = self._codec or self._codec_for(message)
        view = read_view(codec, message)
        self._history += self.events[len(self._history) : events]
        self._rng.start(decision)
        view.history, view.rng = self._history, self._rng
        try:
            if self._bot is None:
                self._bot = (self._bots[codec.game.name] if isinstance(self._bots, Mapping) else self._bots)()
            action = self._bot.act(view)
        except BaseException as error:
            raise bot_failed(f"{self}, decision {decision}: the bot raised {error!r}") from error
        answer = pb.PlayAction(match_id=self.match_id, seat=self.number, decision=decision)
        try:
            codec.write_action(action, answer.action)
        except Refusal as refusal:
            raise refused(refusal, f"{self}, decision {decision}: the action is illegal: ") from None
        return answer

    def result(self, ending: match_pb2.MatchView) -> SeatResult:
        return SeatResult(
            match_id=self.match_id,
            seat=self.number,
            winner=ending.result.winner if ending.result.HasField("winner") else None,
            aborted=ending.state == match_pb2.MATCH_STATE_ABORTED,
            commitment=self.join.commitment if self.join else "",
            entropy=self.join.entropy if self.join else "",
            history=self.events,
        )

    def _codec_for(self, message: match_pb2.MatchView) -> Codec:
        codec = self._codec = CODECS_BY_FIELD.get(message.WhichOneof("game") or "")
        if codec is None:
            raise bot_failed(f"{self}: the match is of a game that this version of the SDK does not know")
        if isinstance(self._bots, Mapping) and codec.game.name not in self._bots:
            raise bot_failed(f"{self}: no bot was given for {codec.game.name}")
        return codec


def bot_failed(message: str) -> ArbiterError:
    return ArbiterError("ABORTED", "BOT_FAILED", message)
