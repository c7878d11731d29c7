import asyncio
import threading
from contextlib import closing

import pytest

from arbiter.store.database.sqlite.thread import StoreThread


async def test_jobs_run_in_order_past_a_failure_and_one_that_is_cancelled_in_time_does_not_run():
    ran, began, go = [], threading.Event(), threading.Event()
    with closing(StoreThread("test")) as thread:
        begun = thread.run(lambda: began.set() or (go.wait() and ran.append("begun")))
        waiting = thread.run(lambda: ran.append("waiting"))
        failing = thread.run(lambda: 1 / 0)
        last = thread.run(lambda: [*ran, "last"])
        await asyncio.to_thread(began.wait)
        begun.cancel(), waiting.cancel(), go.set()
        with pytest.raises(ZeroDivisionError):
            await failing
        assert await last == ["begun", "last"]
    with pytest.raises(RuntimeError, match="closed"):
        thread.run(list)
