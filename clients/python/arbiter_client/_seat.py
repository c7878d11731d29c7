"""One seat of one match: what it has seen, its bot, and the answer that it owes."""

import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Final, TypeAlias

from arbiter.bots.answers import action_of
from arbiter.core.errors import ArbiterError, refused
from arbiter.core.game import AnyBot, Event
from arbiter.core.randomness import SEED_BYTES, seed_from_text
from arbiter.core.refusal import Refusal
from arbiter.match.bot_memory import BotMemory
from arbiter.v1 import bot_service_pb2 as pb
from arbiter.v1 import match_pb2
from arbiter.wire.codec import Codec
from arbiter.wire.codecs import CODECS_BY_FIELD
from arbiter_client._decoding import add_events, read_view
from arbiter_client._failures import Outage
from arbiter_client._result import SeatResult

# A bot's class, or one for each game by the game's name.
Bots: TypeAlias = Callable[[], AnyBot] | Mapping[str, Callable[[], AnyBot]]

ENTROPY_BYTES: Final = 32


class BotSeat(ABC):
    """`think` runs in the bots' thread. The rest belongs to the loop."""

    def __init__(self, match_id: str, number: int) -> None:
        self.match_id = match_id
        self.number = number
        self.events: list[Event] = []
        self.revision = 0
        self.join: pb.PlayJoin | None = None
        # The last decision that the bot was asked about, or -1 once the seat is done; and its answer.
        self.decision = 0
        self.answer: pb.PlayAction | None = None
        # When that decision's prompt came, by `time.monotonic`.
        self.prompted_at = 0.0
        # Which of the connections last prompted the seat.
        self.stream = 0
        self.dismissing = False
        self.outage: Outage | None = None
        self._codec: Codec | None = None

    def __str__(self) -> str:
        return f"match {self.match_id}, seat {self.number}"

    def see(self, messages: Any) -> None:
        """Takes events in order. A new stream may start with some that the seat has had."""
        if messages := messages[:]:
            last = messages[-1].revision
            if last > self.revision:
                self.add_events(messages[max(0, len(messages) - (last - self.revision)) :])
                self.revision = last

    def add_events(self, messages: list[match_pb2.Event]) -> None:
        add_events(messages, self.events)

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
        codec = self._codec = self._codec or CODECS_BY_FIELD.get(message.WhichOneof("game") or "")
        if codec is None:
            raise bot_failed(f"{self}: the match is of a game that this version of the SDK does not know")
        answer = pb.PlayAction(match_id=self.match_id, seat=self.number, decision=decision)
        try:
            codec.write_action(self.decide(codec, message, events), answer.action)
        except Refusal as refusal:
            raise refused(refusal, f"{self}, decision {decision}: the action is illegal: ") from None
        return answer

    @abstractmethod
    def decide(self, codec: Codec, message: match_pb2.MatchView, events: int) -> Any:
        """The bot's action, legal or not."""

    def run_clock(self, message: match_pb2.MatchView) -> None:
        """Takes from the seat's time what its prompt has waited while other seats' bots were thinking."""
        left, waited_ms = message.time_left[self.number], int(1000 * (time.monotonic() - self.prompted_at))
        left.reserve_ms = max(0, left.reserve_ms - max(0, waited_ms - left.decision_ms))
        left.decision_ms = max(0, left.decision_ms - waited_ms)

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


class PythonSeat(BotSeat):
    def __init__(self, bots: Bots, seed: str | int, match_id: str, number: int) -> None:
        super().__init__(match_id, number)
        self._bots = bots
        self._bot: AnyBot | None = None
        # With the match's own seed, these are the draws that the bot would get in a tournament.
        self._memory = BotMemory(
            os.urandom(SEED_BYTES) if seed in ("", None) else seed_from_text(str(seed)), number
        )

    def decide(self, codec: Codec, message: match_pb2.MatchView, events: int) -> Any:
        game, history, decision = codec.game, self._memory.history, message.decision
        view = read_view(codec, message)
        history += self.events[len(history) : events]
        self._memory.give(view, decision)
        if message.time_left:
            self.run_clock(message)
            left = message.time_left[self.number]
            view.time_left_ms = left.decision_ms + left.reserve_ms
        if self._bot is None and isinstance(self._bots, Mapping) and game.name not in self._bots:
            raise bot_failed(f"{self}: no bot was given for {game.name}")
        try:
            if self._bot is None:
                self._bot = (self._bots[game.name] if isinstance(self._bots, Mapping) else self._bots)()
            answer = self._bot.act(view)
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and threading.current_thread() is threading.main_thread():
                raise
            raise bot_failed(f"{self}, decision {decision}: the bot raised {error!r}") from error
        return action_of(answer, view, game)


def bot_failed(message: str) -> ArbiterError:
    return ArbiterError("ABORTED", "BOT_FAILED", message)
