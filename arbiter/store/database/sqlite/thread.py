"""The thread of one connection. An executor would do, but its futures add a tenth to a small commit."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")


class StoreThread:
    """Runs jobs in order. A job whose caller is cancelled before it begins is left out."""

    def __init__(self, name: str) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None] = SimpleQueue()
        self._thread = Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    def run(self, job: Callable[[], T]) -> asyncio.Future[T]:
        if not self._thread.is_alive():
            raise RuntimeError("the store is closed")
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._jobs.put((job, done))
        return done

    def close(self) -> None:
        """Returns when the jobs that it has been given are done."""
        self._jobs.put(None)
        self._thread.join()

    def _serve(self) -> None:
        while waiting := self._jobs.get():
            if not waiting[1].cancelled():
                _do(*waiting)
            # Or an idle thread would keep its last result.
            del waiting


def _do(job: Callable[[], T], done: asyncio.Future[T]) -> None:
    outcome: tuple[Callable[[Any], None], object]
    try:
        outcome = done.set_result, job()
    except Exception as error:
        outcome = done.set_exception, error
    # Its loop may have closed meanwhile.
    with suppress(RuntimeError):
        done.get_loop().call_soon_threadsafe(_settle, done, *outcome)
    # An error's traceback has this frame.
    del outcome, done


def _settle(done: asyncio.Future[Any], settle: Callable[[Any], None], outcome: object) -> None:
    if not done.cancelled():
        settle(outcome)
