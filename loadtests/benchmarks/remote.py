"""Moves over the network: ours beside boardgame.io's, and beside a bare gRPC echo."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from secrets import token_hex
from typing import Final

import environments
from processes import PROBES, Run, Server, arbiter, python, scratch, serving
from table import Row, rounded, speed_row

SECONDS: Final = 8
# Playing out the last matches takes seconds, in ever smaller batches, and so weighs on a short run.
PEAK_SECONDS: Final = 20
TABLES: Final = 50
CROWD: Final = 10_000
CROWD_SECONDS: Final = 30
# Node compiles as it runs, so its first seconds are not counted.
PEER_WARM_UP_SECONDS: Final = 3


def _boardgame_io() -> Run:
    folder = environments.boardgame_io()
    with serving("node", folder / "server.js") as server:
        players = "node", folder / "players.js", server.listening["port"]
        server.serve(*players, "play", PEER_WARM_UP_SECONDS)
        return server.serve(*players, "play", SECONDS)


def _saturate(*options: object, seconds: int = SECONDS) -> Run:
    with arbiter() as server:
        return server.saturate("--seconds", seconds, *options)


def streams() -> Iterator[Row]:
    peak = _saturate(seconds=PEAK_SECONDS)
    peer = _boardgame_io()
    single = _saturate("--streams", 50, "--matches", 50, "--batch", 1)

    theirs = peer.actions_per_cpu_second
    work = "Moves on batched streams, creating the matches included"
    yield speed_row(work, peak.actions_per_cpu_second, "boardgame.io", theirs, 14)
    work = "Moves one a message, on 50 streams"
    yield speed_row(work, single.actions_per_cpu_second, "boardgame.io", theirs, 1.5)


@contextmanager
def _with_keys() -> Iterator[tuple[Server, Callable[..., Run]]]:
    """A server, and a function that plays on it as frontends do."""
    with scratch() as folder:
        (folder / "keys").touch(0o600)
        (folder / "keys").write_text(key := token_hex())
        with arbiter(flags=("--web", "127.0.0.1:0", "--operator-keys", folder / "keys")) as server:

            def play(protocol: str, tables: int = TABLES, seconds: int = SECONDS, rate: int = 0) -> Run:
                addresses = server.listening["grpc"], server.listening["web"]
                probe = python(), PROBES / "frontends.py", protocol, *addresses, key
                return server.serve(*probe, tables, seconds, rate)

            yield server, play


def frontends() -> Iterator[Row]:
    peer = _boardgame_io()
    rate, their_p99 = int(peer.output["actions_per_second"]), peer.output["p99_ms"]
    with _with_keys() as (_, play):
        play("proto", seconds=PEER_WARM_UP_SECONDS)
        for protocol, work, target in (
            ("proto", "on a WebSocket, as protobuf", 2),
            ("json", "on a WebSocket, as JSON", 1),
            ("connect", "by unary calls and `WatchMatch`, as Connect JSON", 0.45),
            ("grpc", "by unary calls and `WatchMatch`, over gRPC", 0.45),
        ):
            ours, theirs = play(protocol).actions_per_cpu_second, peer.actions_per_cpu_second
            yield speed_row(f"A frontend's moves {work}", ours, "boardgame.io", theirs, target)
        p99 = play("proto", rate=rate).output["p99_ms"]
    work = f"p99 of a move on a WebSocket, at boardgame.io's {rounded(rate)} a second"
    yield Row(work, f"{p99:.1f} ms", f"boardgame.io: {their_p99:.1f} ms", p99 / their_p99, "at most", 0.5)


def crowd() -> Iterator[Row]:
    with _with_keys() as (server, play):
        server.keep_to_one_core()
        tables = CROWD // 2
        p99 = play("proto", tables, CROWD_SECONDS, tables // 3).output["p99_ms"]
        peak_mb = server.peak_bytes() / 1e6
    work = f"p99 with {CROWD:,} players on one core, and a move in each match every 3 s"
    yield Row(work, f"{p99:.0f} ms", "", p99, "under", 100, " ms")
    yield Row("Peak memory for those players", f"{peak_mb:.0f} MB", "", peak_mb, "under", 600, " MB")


def unary() -> Iterator[Row]:
    client = python(), PROBES / "unary_client.py"
    with arbiter() as server:
        ours = server.serve(*client, "arbiter", server.listening["grpc"], SECONDS).actions_per_cpu_second
    with serving(python(), PROBES / "echo_server.py") as server:
        theirs = server.serve(*client, "echo", server.listening["grpc"], SECONDS).actions_per_cpu_second
    yield speed_row("Unary SubmitAction, 50 at a time", ours, "grpc.aio echo", theirs, 0.5)
