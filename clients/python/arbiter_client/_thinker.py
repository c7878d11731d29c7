"""The thread in which bots think, one at a time, so that the event loop never waits for one."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Final, TypeAlias

from arbiter.v1.bot_service_pb2 import PlayAction
from arbiter.v1.match_pb2 import MatchView
from arbiter_client._seat import BotSeat

# A seat, its view, the view's decision, and how many of the seat's events came before it.
Question: TypeAlias = tuple[BotSeat, MatchView, int, int]

# The longest that a finished answer waits for other bots, before it is handed over without theirs.
COLLECT_SECONDS: Final = 0.005


class BotThread:
    """Runs jobs in order, on whichever thread calls `serve`."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def submit(self, job: Callable[[], None]) -> None:
        self._jobs.put(job)

    def serve(self) -> None:
        while (job := self._jobs.get()) is not None:
            job()

    def close(self) -> None:
        self._jobs.put(None)


class Thinker:
    def __init__(
        self, take: Callable[[BotSeat, PlayAction | Exception], None], thread: BotThread | None
    ) -> None:
        """`take` gets each answer, or what went wrong, on the loop. With no `thread`, it starts its own."""
        self._take = take
        self._loop = asyncio.get_running_loop()
        self._thread = thread or BotThread()
        self._owns_thread = thread is None
        self._answers: deque[tuple[BotSeat, PlayAction | Exception | None]] = deque()
        self._open = 0
        self._timer: asyncio.TimerHandle | None = None
        self._stopped = False
        if self._owns_thread:
            # A daemon, so that a bot that never returns does not keep the process from ending.
            threading.Thread(target=self._thread.serve, name="arbiter-bots", daemon=True).start()

    def ask(self, questions: list[Question]) -> None:
        self._open += len(questions)
        self._thread.submit(partial(self._think, questions))
        self._keep_collecting()

    def stop(self) -> None:
        self._stopped = True
        if self._owns_thread:
            self._thread.close()

    def _think(self, questions: list[Question]) -> None:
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
