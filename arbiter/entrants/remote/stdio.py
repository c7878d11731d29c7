"""A stdio bot on a server. One process is prompted for all its seats, one decision at a time."""

import shlex
import sys
from collections import deque
from collections.abc import Callable
from typing import Any

from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.own_time import START_SECONDS
from arbiter.entrants.process import BotProcess
from arbiter.entrants.stdio import Conversation
from arbiter.v1.bot_service_pb2 import Prompt
from arbiter.v1.match_pb2 import Event, MatchView
from arbiter.wire.codec import Codec
from arbiter_client import ArbiterError
from arbiter_client.hosting import BotSeat, bot_failed


class StdioBot:
    def __init__(self, command: str, decision_seconds: float, report: Callable[[ArbiterError], None]) -> None:
        """`report` hears of a fault at once, since the server's clock may end the match at the same time."""
        self._command = shlex.split(command)
        self._decision_seconds = decision_seconds
        self._report = report
        # It starts now, before any clock runs.
        self._conversation = self._start()

    def seat(self, match_id: str, number: int) -> BotSeat:
        return _StdioSeat(match_id, number, self)

    def ask(self, seat: BotSeat, prompt: Prompt, codec: Codec) -> Any:
        limit = self._decision_seconds
        if prompt.view.time_left:
            left = prompt.view.time_left[seat.number]
            limit = (left.decision_ms + left.reserve_ms) / 1000
            # The wait for its other seats shortens the time that it is told, but is no fault of its own.
            seat.run_clock(prompt.view)
        prompt.DiscardUnknownFields()
        # Its matches overlap, so the limit on its output is for each decision.
        self._conversation.process.begin_match()
        try:
            return self._conversation.ask(prompt.SerializeToString(), codec, limit)
        except Misconduct as misconduct:
            error = bot_failed(f"{seat}, decision {prompt.view.decision}: {misconduct.cause}: {misconduct}")
        self._report(error)
        self.stop()
        self._conversation = self._start()
        raise error

    def stop(self) -> None:
        self._conversation.process.close()

    def _start(self) -> Conversation:
        process = BotProcess(self._command, ".", {}, _pass_on)
        return Conversation(process, max(START_SECONDS, self._decision_seconds))


def _pass_on(log: bytes) -> None:
    sys.stderr.buffer.write(log)
    sys.stderr.flush()


class _StdioSeat(BotSeat):
    def __init__(self, match_id: str, number: int, bot: StdioBot) -> None:
        super().__init__(match_id, number)
        self._bot = bot
        self._untold: deque[Event] = deque()

    def add_events(self, messages: list[Event]) -> None:
        super().add_events(messages)
        self._untold.extend(messages)

    def decide(self, codec: Codec, message: MatchView, events: int) -> Any:
        prompt = Prompt(match_id=self.match_id, seat=self.number, view=message)
        while self._untold and self._untold[0].revision <= message.revision:
            prompt.events.append(self._untold.popleft())
        return self._bot.ask(self, prompt, codec)
