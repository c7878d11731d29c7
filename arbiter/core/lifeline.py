"""Ends a child process with its parent.

A lifeline is a pipe whose writing end only the parent holds. The kernel closes that end however the parent
dies, `kill -9` included, and the parent may also close it to stop the child.
"""

import os
import signal
import threading
from collections.abc import Callable


def _terminate() -> None:
    os.kill(os.getpid(), signal.SIGTERM)


def end_with_parent(lifeline: int, end: Callable[[], object] = _terminate) -> None:
    """Calls `end`, on a thread of its own, once the pipe with this reading end has closed."""

    def watch() -> None:
        while os.read(lifeline, 1):
            pass
        end()

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
