"""The thread in which bots think, one at a time, so that the event loop never waits for one."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Final, TypeAlias

from arbiter.v1.bot_service_pb2 import PlayAction
from arbiter.v1.match_pb2 import MatchView
from arbiter_client._seat import Seat

# A seat, its view, the view's decision, and how many of the seat's events came before it.
Question: TypeAlias = tuple[Seat, MatchView, int, int]

# The longest that a finished answer waits for other bots, before it is handed over without theirs.
COLLECT_SECONDS: Final = 0.005


class Thinker:
    def __init__(self, take: Callable[[Seat, PlayAction | Exception], None]) -> None:
        """`take` gets each answer, or what went wrong, on the loop."""
        self._take = take
        self._loop = asyncio.get_running_loop()
        self._questions: SimpleQueue[list[Question] | None] = SimpleQueue()
        self._answers: deque[tuple[Seat, PlayAction | Exception | None]] = deque()
        self._open = 0
        self._timer: asyncio.TimerHandle | None = None
        self._stopped = False
        # A daemon, so that a bot that never returns does not keep the process from ending.
        threading.Thread(target=self._run, name="arbiter-bots", daemon=True).start()

    def ask(self, questions: list[Question]) -> None:
        self._open += len(questions)
        self._questions.put(questions)
        self._keep_collecting()

    def stop(self) -> None:
        self._stopped = True
        self._questions.put(None)

    def _run(self) -> None:
        while (questions := self._questions.get()) is not None:
            for seat, view, decision, events in questions:
                answer: PlayAction | Exception | None = None
                # A decision may have timed out, or its match ended, while it waited here.
                if seat.decision == decision and not self._stopped:
                    try:
                        answer = seat.think(view, decision, events)
                    except Exception as error:
                        answer = error
                self._answers.append((seat, answer))
            # The loop may have closed meanwhile.
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._collect)

    def _collect(self) -> None:
        while self._answers and not self._stopped:
            seat, answer = self._answers.popleft()
            self._open -= 1
            if answer is not None:
                self._take(seat, answer)

    def _keep_collecting(self) -> None:
        if self._open and self._timer is None and not self._stopped:
            self._timer = self._loop.call_later(COLLECT_SECONDS, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        self._collect()
        self._keep_collecting()
