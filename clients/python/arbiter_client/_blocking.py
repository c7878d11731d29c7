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
from typing import Any, Self, TypeVar

from arbiter.core.errors import ArbiterError
from arbiter.games.clash import Deck
from arbiter.games.color_clash import Move
from arbiter.v1 import match_service_pb2 as pb
from arbiter.v1.lobby_service_pb2 import CreateTableResponse, GetInvitationResponse, Invitation, Seating
from arbiter.v1.match_pb2 import Match
from arbiter.v1.player_service_pb2 import CreatePlayerResponse, IssueKeyResponse, KeyInfo, Player
from arbiter.v1.rating_service_pb2 import PlayerRating
from arbiter.v1.record_pb2 import Record
from arbiter.v1.tournament_service_pb2 import Tournament
from arbiter_client._client import Client
from arbiter_client._connection import refuse_fork
from arbiter_client._result import SeatResult
from arbiter_client._seat import Bots
from arbiter_client._tls import Tls

T = TypeVar("T")

# All blocking clients share one loop, since gRPC wakes every loop that uses it for each event.
_loop: asyncio.AbstractEventLoop | None = None
_starting = threading.Lock()


class BlockingClient:
    """As Client, with plain calls and iterators. Several threads may use one at once."""

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        key: str = "",
        tls: Tls | None = None,
        retry_seconds: float = 60.0,
    ) -> None:
        self._client = Client(address, key=key, tls=tls, retry_seconds=retry_seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        _run(self._client.close())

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

    def call(self, method: str, /, *, token: str = "", **fields: Any) -> Any:
        return _run(self._client.call(method, token=token, **fields))

    def create_player(self, name: str = "", *, external_id: str = "") -> CreatePlayerResponse:
        return _run(self._client.create_player(name, external_id=external_id))

    def get_player(self, player_id: str = "", *, external_id: str = "") -> Player:
        return _run(self._client.get_player(player_id, external_id=external_id))

    def rename_player(self, player_id: str, name: str) -> Player:
        return _run(self._client.rename_player(player_id, name))

    def revoke_player(self, player_id: str) -> Player:
        return _run(self._client.revoke_player(player_id))

    def delete_player(self, player_id: str) -> None:
        _run(self._client.delete_player(player_id))

    def issue_key(self, player_id: str, *, lifetime_seconds: int = 0) -> IssueKeyResponse:
        return _run(self._client.issue_key(player_id, lifetime_seconds=lifetime_seconds))

    def list_keys(self, player_id: str) -> list[KeyInfo]:
        return _run(self._client.list_keys(player_id))

    def revoke_key(self, player_id: str, key_id: str) -> None:
        _run(self._client.revoke_key(player_id, key_id))

    def create_match(self, **fields: Any) -> pb.CreateMatchResponse:
        return _run(self._client.create_match(**fields))

    def quick_match(self, **fields: Any) -> Seating:
        return _run(self._client.quick_match(**fields))

    def create_table(self, **fields: Any) -> CreateTableResponse:
        return _run(self._client.create_table(**fields))

    def get_invitation(self, invitation_code: str) -> GetInvitationResponse:
        return _run(self._client.get_invitation(invitation_code))

    def list_invitations(self) -> Generator[Invitation, None, None]:
        return _iterate(self._client.list_invitations())

    def accept_invitation(self, match_id: str = "", *, invitation_code: str = "", name: str = "") -> Seating:
        return _run(self._client.accept_invitation(match_id, invitation_code=invitation_code, name=name))

    def decline_invitation(self, match_id: str) -> None:
        _run(self._client.decline_invitation(match_id))

    def rematch(self, match_id: str) -> Seating:
        return _run(self._client.rematch(match_id))

    def get_match(
        self, match_id: str, *, token: str = "", seat: int | None = None, with_presence: bool = False
    ) -> pb.GetMatchResponse:
        return _run(self._client.get_match(match_id, token=token, seat=seat, with_presence=with_presence))

    def submit(
        self, match_id: str, decision: int, action: Move | Deck, *, token: str = "", seat: int | None = None
    ) -> pb.SubmitActionResponse:
        return _run(self._client.submit(match_id, decision, action, token=token, seat=seat))

    def resign(self, match_id: str, *, token: str = "", seat: int | None = None) -> pb.ResignResponse:
        return _run(self._client.resign(match_id, token=token, seat=seat))

    def watch(
        self,
        match_id: str,
        *,
        token: str = "",
        seat: int | None = None,
        after_revision: int = 0,
        with_presence: bool = False,
    ) -> Generator[pb.WatchMatchResponse, None, None]:
        return _iterate(
            self._client.watch(
                match_id, token=token, seat=seat, after_revision=after_revision, with_presence=with_presence
            )
        )

    def watch_results(self, after_cursor: str = "") -> Generator[pb.WatchResultsResponse, None, None]:
        return _iterate(self._client.watch_results(after_cursor))

    def list_matches(self, **fields: Any) -> Generator[Match, None, None]:
        return _iterate(self._client.list_matches(**fields))

    def list_my_matches(self, **fields: Any) -> Generator[Match, None, None]:
        return _iterate(self._client.list_my_matches(**fields))

    def get_rating(self, game: str, player_id: str = "") -> PlayerRating:
        return _run(self._client.get_rating(game, player_id))

    def get_leaderboard(self, game: str) -> Generator[PlayerRating, None, None]:
        return _iterate(self._client.get_leaderboard(game))

    def watch_tournament(self, tournament_id: str) -> Generator[Tournament, None, None]:
        return _iterate(self._client.watch_tournament(tournament_id))

    def get_record(self, match_id: str, *, token: str = "") -> Record:
        return _run(self._client.get_record(match_id, token=token))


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
