"""The `arbiter` command, which also logs each long step and pass of its event loop, for hostile.py.

A step is one stretch of a caller's work. A pass runs every step that is ready, with gRPC's work and the
arbiter's own. Both are timed by the CPU time of the loop's thread, which other programs do not add to.
"""

import asyncio
import sys
import time
from functools import partial
from typing import Final
from unittest.mock import patch

import uvloop

from arbiter.runtime.costs import paying

PREFIX: Final = "loop ms: "
SHORTEST_MS: Final = 5

# The server reads its clock as a step begins, and as it ends.
_step_began: Final[list[float]] = []


def _log(kind: str, seconds: float) -> None:
    if 1000 * seconds >= SHORTEST_MS:
        sys.stderr.write(f"{PREFIX}{kind} {1000 * seconds:.0f}\n")


def _read_clock() -> float:
    if _step_began:
        _log("step", time.thread_time() - _step_began.pop())
    else:
        _step_began.append(time.thread_time())
    return time.perf_counter()


def _time_passes(loop: asyncio.AbstractEventLoop, began: float) -> None:
    now = time.thread_time()
    _log("pass", now - began)
    loop.call_later(0.001, _time_passes, loop, now)


def _timed_loop() -> uvloop.Loop:
    loop = uvloop.Loop()
    loop.call_soon(_time_passes, loop, time.thread_time())
    return loop


if __name__ == "__main__":
    from arbiter.__main__ import main

    uvloop.run = partial(uvloop.run, loop_factory=_timed_loop)
    with patch.object(paying, "perf_counter", _read_clock):
        main()
