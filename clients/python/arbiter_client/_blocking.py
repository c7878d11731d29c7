"""The client for code with no event loop. Each method is Client's, run on a loop in another thread."""

import asyncio
import sys
import threading
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Callable,
    Collection,
    Coroutine,
    Generator,
    Iterable,
)
from concurrent.futures import Future
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from arbiter.core.errors import ArbiterError
from arbiter_client._client import Client
from arbiter_client._connection import refuse_fork
from arbiter_client._result import SeatResult
from arbiter_client._seat import Bots
from arbiter_client._tls import Tls

P = ParamSpec("P")
T = TypeVar("T")

# All blocking clients share one loop, since gRPC wakes every loop that uses it for each event.
_loop: asyncio.AbstractEventLoop | None = None
_starting = threading.Lock()


def _waiting(
    method: Callable[Concatenate[Client, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["BlockingClient", P], T]:
    @wraps(method)
    def blocking(self: "BlockingClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return _run(method(self._client, *args, **kwargs))

    return blocking


def _iterating(
    method: Callable[Concatenate[Client, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate["BlockingClient", P], Generator[T, None, None]]:
    @wraps(method)
    def blocking(self: "BlockingClient", /, *args: P.args, **kwargs: P.kwargs) -> Generator[T, None, None]:
        return _iterate(method(self._client, *args, **kwargs))

    return blocking


class BlockingClient:
    """As Client, with plain calls and iterators. Several threads may use one at once."""

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        key: str = "",
        tls: Tls | None = None,
        trusted_network: bool = False,
        retry_seconds: float = 60.0,
    ) -> None:
        self._client = Client(
            address, key=key, tls=tls, trusted_network=trusted_network, retry_seconds=retry_seconds
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def play(
        self,
        bot: Bots,
        tokens: Iterable[str] | None = None,
        *,
        seed: str = "",
        on_error: Callable[[ArbiterError], object] | None = None,
    ) -> Generator[SeatResult, None, None]:
        """An iterator of tokens is read in a thread of its own, so it may wait for the next."""
        seats = tokens if tokens is None or isinstance(tokens, Collection) else _pull(tokens)
        return _iterate(self._client.play(bot, seats, seed=seed, on_error=on_error))

    # Named one by one, so that type checkers and editors see each with Client's signature.
    close = _waiting(Client.close)
    call = _waiting(Client.call)
    list_all = _iterating(Client.list_all)
    create_player = _waiting(Client.create_player)
    get_player = _waiting(Client.get_player)
    rename_player = _waiting(Client.rename_player)
    revoke_player = _waiting(Client.revoke_player)
    delete_player = _waiting(Client.delete_player)
    issue_key = _waiting(Client.issue_key)
    list_keys = _waiting(Client.list_keys)
    revoke_key = _waiting(Client.revoke_key)
    set_collection = _waiting(Client.set_collection)
    get_collection = _waiting(Client.get_collection)
    set_mode = _waiting(Client.set_mode)
    get_mode = _waiting(Client.get_mode)
    list_modes = _waiting(Client.list_modes)
    delete_mode = _waiting(Client.delete_mode)
    create_match = _waiting(Client.create_match)
    quick_match = _waiting(Client.quick_match)
    create_table = _waiting(Client.create_table)
    get_invitation = _waiting(Client.get_invitation)
    list_invitations = _iterating(Client.list_invitations)
    accept_invitation = _waiting(Client.accept_invitation)
    decline_invitation = _waiting(Client.decline_invitation)
    rematch = _waiting(Client.rematch)
    get_match = _waiting(Client.get_match)
    submit = _waiting(Client.submit)
    resign = _waiting(Client.resign)
    dismiss_stand_in = _waiting(Client.dismiss_stand_in)
    watch = _iterating(Client.watch)
    watch_results = _iterating(Client.watch_results)
    list_matches = _iterating(Client.list_matches)
    list_my_matches = _iterating(Client.list_my_matches)
    get_rating = _waiting(Client.get_rating)
    get_leaderboard = _iterating(Client.get_leaderboard)
    get_leaderboard_page = _waiting(Client.get_leaderboard_page)
    list_rating_pools = _iterating(Client.list_rating_pools)
    reset_rating = _waiting(Client.reset_rating)
    watch_tournament = _iterating(Client.watch_tournament)
    get_record = _waiting(Client.get_record)
    get_public_key = _waiting(Client.get_public_key)


def _start(work: Coroutine[Any, Any, T]) -> Future[T]:
    global _loop
    with _starting:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="arbiter-client", daemon=True).start()
    return asyncio.run_coroutine_threadsafe(work, _loop)


def _run(work: Coroutine[Any, Any, T]) -> T:
    try:
        refuse_fork()
        if threading.current_thread().name == "arbiter-client":
            raise RuntimeError("on_error runs on the client's own thread, so it cannot make blocking calls")
    except RuntimeError:
        work.close()
        raise
    future = _start(work)
    try:
        return future.result()
    finally:
        # For Ctrl-C.
        future.cancel()


def _iterate(items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    turn = asyncio.Lock()

    async def step() -> T | None:
        async with turn:
            return await anext(items, None)

    async def close() -> None:
        async with turn:
            await items.aclose()

    try:
        while (item := _run(step())) is not None:
            yield item
    finally:
        # Not waited for: the garbage collector may run this on any thread, the loop's own included.
        if not sys.is_finalizing():
            _start(close())


async def _pull(tokens: Iterable[str]) -> AsyncIterator[str]:
    iterator = iter(tokens)

    def fetch(future: Future[str | None]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(next(iterator, None))
            except Exception as error:
                future.set_exception(error)

    while True:
        future: Future[str | None] = Future()
        # An executor's thread would keep the process from ending while the iterator waits.
        threading.Thread(target=fetch, args=(future,), daemon=True).start()
        if (token := await asyncio.wrap_future(future)) is None:
            return
        yield token
