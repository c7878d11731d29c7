"""What every scenario shares: a connection, timed calls, and a match as the unit of work."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any, Final

import gevent
import grpc
import grpc.experimental.gevent
from answers import Follower, WrongAnswer, check_record, expect
from locust import User, task
from locust.env import Environment
from locust.user.task import LOCUST_STATE_STOPPING
from target import check_target
from websockets.exceptions import WebSocketException

from arbiter.v1.match_pb2 import Match, MatchView
from arbiter.v1.match_service_pb2 import (
    CreateMatchRequest,
    CreateMatchResponse,
    GetRecordRequest,
    WatchMatchRequest,
)
from arbiter.v1.match_service_pb2_grpc import MatchServiceStub
from arbiter.v1.record_pb2 import Record
from arbiter.wire.addresses import NO_PROXY

# In locust's statistics, the request type of whatever `arbiter_actions_total` counts.
ACTION: Final = "action"
CALL_SECONDS: Final = 30
STREAM_SECONDS: Final = 3600
# A connection for each visitor.
_OPTIONS: Final = [("grpc.use_local_subchannel_pool", 1), *NO_PROXY]

# Each waiting call and each connection holds a thread of this pool, so its usual ten would deadlock.
gevent.get_hub().threadpool.maxsize = 5000
grpc.experimental.gevent.init_gevent()


def bearer(token: str) -> tuple[tuple[str, str], ...]:
    return (("authorization", f"Bearer {token}"),) if token else ()


class Watch:
    """A WatchMatch stream, checked as it is read."""

    def __init__(self, stream: Any, seat: int | None) -> None:
        self.follower = Follower(seat)
        self._stream = stream
        self._read()

    def read_to(self, revision: int) -> MatchView:
        """Reads until it has a view at `revision` or later."""
        while self.follower.view.revision < revision:
            self._read()
        return self.follower.view

    def read_to_end(self) -> MatchView:
        while not self.follower.is_over:
            self._read()
        expect(next(self._stream, None) is None, "the watch went on after the match")
        return self.follower.view

    def _read(self) -> None:
        message = next(self._stream, None)
        if message is None:
            raise WrongAnswer("the watch ended before the match")
        self.follower.take(message.events, message.view if message.HasField("view") else None)


class Visitor(User):
    abstract = True

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        options: Any = environment.parsed_options
        self.key: str = options.key
        self.think_seconds: float = options.think_seconds
        self.web: str = options.web
        for address in str(self.host), self.web:
            check_target(address, options.trusted_network)
        self.channel = grpc.insecure_channel(str(self.host), _OPTIONS)
        self.matches = MatchServiceStub(self.channel)

    def visit(self) -> None:
        """Sees whole matches through, and raises at a wrong answer."""
        raise NotImplementedError

    @task
    def visit_and_report(self) -> None:
        began = perf_counter()
        try:
            self.visit()
        except (WrongAnswer, grpc.RpcError, OSError, WebSocketException) as error:
            cause = f"{error.code().name}: {error.details()}" if isinstance(error, grpc.RpcError) else error
            self.report("visit", type(self).__name__, began, WrongAnswer(cause))
            gevent.sleep(1)
        except gevent.GreenletExit:
            self.report("visit", type(self).__name__, began, WrongAnswer("stopped before its matches ended"))
            raise
        else:
            self.report("visit", type(self).__name__, began)

    def on_stop(self) -> None:
        self.channel.close()

    def think(self) -> None:
        # When the run is over, the matches under way are played out at once.
        if self._state != LOCUST_STATE_STOPPING:
            gevent.sleep(random.uniform(0, 2 * self.think_seconds))

    def report(self, kind: str, name: str, began: float, error: Exception | None = None) -> None:
        milliseconds = round((perf_counter() - began) * 1000, 1)
        self.environment.events.request.fire(
            request_type=kind, name=name, response_time=milliseconds, response_length=0, exception=error
        )

    def call(self, method: Callable[..., Any], request: Any, token: str = "", kind: str = "call") -> Any:
        began = perf_counter()
        response = method(request, metadata=bearer(token), timeout=CALL_SECONDS)
        self.report(kind, type(request).__name__.removesuffix("Request"), began)
        return response

    def create(self, game: str, house_bot: str = "") -> CreateMatchResponse:
        request = CreateMatchRequest()
        getattr(request, game).SetInParent()
        for name in "ann", "bo":
            request.seats.add(name=name, house_bot=house_bot)
        created: CreateMatchResponse = self.call(self.matches.CreateMatch, request, self.key)
        return created

    @contextmanager
    def watching(self, match: Match, seat: int | None = None, token: str = "") -> Iterator[Watch]:
        began, request = perf_counter(), WatchMatchRequest(match_id=match.id)
        stream = self.matches.WatchMatch(request, metadata=bearer(token), timeout=STREAM_SECONDS)
        try:
            watch = Watch(stream, seat)
            self.report("call", "WatchMatch", began)
            yield watch
        finally:
            stream.cancel()

    def check_record(self, match: Match, last_view: MatchView, actions: int | None) -> Record:
        record: Record = self.call(self.matches.GetRecord, GetRecordRequest(match_id=match.id)).record
        check_record(record, match, last_view, actions)
        return record
