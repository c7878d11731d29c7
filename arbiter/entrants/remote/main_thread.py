"""Runs the client on a second thread. The main one is for the bot, which loaded there and may use signals."""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Final, TypeAlias

from arbiter_client import Client
from arbiter_client.hosting import BotThread

# How long a bot may go on thinking once there is nothing left to play.
GRACE_SECONDS: Final = 2.0

Work: TypeAlias = Callable[[Client], Awaitable[None]]


def run_beside(bots: BotThread, run: Callable[[Work], None], work: Work) -> None:
    """Serves `bots` on this thread until `run` has done `work` on another. Ctrl-C ends both."""
    bots_stopped: Future[None] = Future()

    async def work_until_bots_stop(client: Client) -> None:
        working = asyncio.ensure_future(work(client))
        asyncio.wrap_future(bots_stopped).add_done_callback(lambda _: working.cancel())
        await working

    def run_client() -> None:
        problem: object = "the bot is still thinking, though its matches are over"
        try:
            run(work_until_bots_stop)
        except Exception as error:
            problem = error
            raise
        finally:
            bots.close()
            if wait([bots_stopped], GRACE_SECONDS).not_done:
                # Nothing can take the main thread back from the bot.
                print(f"Error: {problem}", file=sys.stderr, flush=True)
                os._exit(1)

    with ThreadPoolExecutor(1) as thread:
        worked = thread.submit(run_client)
        try:
            bots.serve()
        finally:
            bots_stopped.set_result(None)
    worked.result()
