"""The `arbiter` command, which also logs each long pass of its event loop, for hostile.py.

A pass runs every step of work that is ready, so no one step is longer. It is timed by the CPU time of the
loop's thread, which other programs on the machine do not add to.
"""

import asyncio
import sys
import time
from functools import partial
from typing import Final

import uvloop

PREFIX: Final = "loop pass ms: "
SHORTEST_MS: Final = 5


def _time_passes(loop: asyncio.AbstractEventLoop, began: float) -> None:
    now = time.thread_time()
    if (ms := 1000 * (now - began)) >= SHORTEST_MS:
        sys.stderr.write(f"{PREFIX}{ms:.0f}\n")
    loop.call_later(0.001, _time_passes, loop, now)


def _timed_loop() -> uvloop.Loop:
    loop = uvloop.Loop()
    loop.call_soon(_time_passes, loop, time.thread_time())
    return loop


if __name__ == "__main__":
    from arbiter.__main__ import main

    uvloop.run = partial(uvloop.run, loop_factory=_timed_loop)
    main()
