"""Worker processes on this machine, which can be ended at any moment.

ProcessPoolExecutor's workers share one pipe for their results, so it waits for ever if one of them ends
halfway through a result. Here each worker has a pipe of its own, which closes when it ends.
"""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Final, NoReturn, TypeVar

from arbiter.core.cores import usable_cores
from arbiter.core.lifeline import end_with_parent
from arbiter.entrants.process import kill_bot_processes, spin_for_replies

T = TypeVar("T")

_SPAWN: Final = multiprocessing.get_context("spawn")


class LocalWorkers(ThreadPoolExecutor):
    """Each thread passes its calls to a process of its own, which starts when it is first needed."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        # Otherwise the first worker would start it, and that unblocks Ctrl-C.
        resource_tracker.ensure_running()
        self._their_lifeline, self._lifeline = _SPAWN.Pipe(duplex=False)
        self._bots_have_cores = 2 * count <= usable_cores()
        # A start holds several more files open, so many at once could pass the system's limit.
        self._starting = threading.Lock()
        self._workers: dict[int, tuple[BaseProcess, Connection]] = {}

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return super().submit(self._call, partial(function, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Ends the workers and their bots, even in the middle of a call, and always waits for that."""
        self._lifeline.close()
        super().shutdown(cancel_futures=True)
        for process, pipe in self._workers.values():
            process.join()
            pipe.close()
        self._their_lifeline.close()

    def _call(self, call: Callable[[], Any]) -> Any:
        _, pipe = self._workers.get(threading.get_ident()) or self._start_worker()
        try:
            pipe.send(call)
            result, error = pipe.recv()
        except (EOFError, OSError):
            raise ChildProcessError("a worker process was killed, perhaps for want of memory") from None
        if error is not None:
            raise error
        return result

    def _start_worker(self) -> tuple[BaseProcess, Connection]:
        # This thread's mask is inherited, so Ctrl-C cannot hit a worker that has yet to ignore it.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        with self._starting:
            ours, theirs = _SPAWN.Pipe()
            process = _SPAWN.Process(target=_work, args=(theirs, self._their_lifeline, self._bots_have_cores))
            with theirs:
                process.start()
        self._workers[threading.get_ident()] = process, ours
        return process, ours


def _work(pipe: Connection, lifeline: Connection, bots_have_cores: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    signal.signal(signal.SIGTERM, _end)
    end_with_parent(lifeline.fileno(), _end)
    # Standard output is for the result alone. A bot in this process prints beside the errors, and its
    # debugger reads the input that multiprocessing has taken away.
    os.dup2(2, 1)
    sys.stdin, sys.stdout = os.fdopen(0, closefd=False), sys.stderr
    if bots_have_cores:
        spin_for_replies()
    with suppress(EOFError, ConnectionError):
        while True:
            outcome = _outcome(pipe.recv())
            pipe.send(outcome)
    _end()


def _outcome(call: Callable[[], object]) -> tuple[object, BaseException | None]:
    try:
        return call(), None
    except BaseException as error:
        # Pickling drops a traceback.
        error.add_note(f"In a worker: {traceback.format_exc()}")
        return None, error


def _end(*_: object) -> NoReturn:
    kill_bot_processes()
    os._exit(0)
