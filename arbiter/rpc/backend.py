"""What the services stand on."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from arbiter.match.header import Setup
from arbiter.rpc.gate import Gate
from arbiter.rpc.refusals import RefusalLog
from arbiter.runtime.live_match import LiveMatch
from arbiter.runtime.lobby.seating import Seating
from arbiter.runtime.runtime import Runtime
from arbiter.runtime.worker_pool import WorkerPool
from arbiter.v1 import match_pb2
from arbiter.wire.codecs import CODECS, codec_of
from arbiter.wire.viewpoint import pack_event, pack_view


class Backend:
    def __init__(
        self,
        runtime: Runtime,
        workers: WorkerPool,
        house_settings: Mapping[str, Any],
        operator_keys: Collection[str],
        guests: bool,
    ) -> None:
        """`house_settings` has each game's own settings object, with this server's catalog in it."""
        self.runtime = runtime
        self.workers = workers
        self.house_settings = house_settings
        self.guests = guests
        self.seating = Seating(runtime)
        self.gate = Gate(runtime, self.seating, operator_keys)
        self.refusals = RefusalLog(runtime.metrics)
        self._setup = lru_cache(maxsize=128)(lambda game, settings: Setup(runtime.games[game], settings))

    def setup_of(self, request: Any) -> Setup:
        """The game and settings in a request's `game` oneof."""
        codec = codec_of(request)
        settings = codec.read_settings(getattr(request, codec.field), self.house_settings[codec.game.name])
        return self._setup(codec.game.name, settings)

    def write_view(self, match: LiveMatch, seat: int, out: match_pb2.MatchView) -> None:
        elapsed_ms = match.elapsed_ms(self.runtime.time.now()) if match.referee.decision_ms else 0
        out.MergeFromString(pack_view(match.referee, CODECS[match.game_name], seat, elapsed_ms))

    def write_events(self, match: LiveMatch, seat: int, after: int, until: int, out: Any) -> None:
        """Adds the events with revisions above `after`, up to `until`, as `seat` may know them."""
        codec = CODECS[match.game_name]
        for revision in range(after + 1, until + 1):
            out.add().MergeFromString(pack_event(match.referee, codec, seat, revision))
