"""Moves over the network: ours beside boardgame.io's, and beside a bare gRPC echo."""

from collections.abc import Iterator
from typing import Final

import environments
from processes import PROBES, Run, arbiter, python, serving
from table import Row, rounded, speed_row

SECONDS: Final = 8
# Playing out the last matches takes seconds, in ever smaller batches, and so weighs on a short run.
PEAK_SECONDS: Final = 20
PACED_MATCHES: Final = 400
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
    rate = peak.output["actions_per_second"] // 2
    p99_ms = _saturate("--rate", rate, "--matches", PACED_MATCHES).output["p99_ms"]
    peer = _boardgame_io()
    single = _saturate("--streams", 50, "--matches", 50, "--batch", 1)

    theirs = peer.actions_per_cpu_second
    work = "Moves on batched streams, creating the matches included"
    yield speed_row(work, peak.actions_per_cpu_second, "boardgame.io", theirs, 14)
    work = "Moves one a message, on 50 streams"
    yield speed_row(work, single.actions_per_cpu_second, "boardgame.io", theirs, 1.5)
    yield Row(
        "p99 of a move at half the batched peak",
        f"{p99_ms:.1f} ms at {rounded(rate)} a second",
        f"boardgame.io: {peer.output['p99_ms']:.1f} ms at {rounded(peer.output['actions_per_second'])}",
        p99_ms / peer.output["p99_ms"],
        "under",
        0.5,
    )


def unary() -> Iterator[Row]:
    client = python(), PROBES / "unary_client.py"
    with arbiter() as server:
        ours = server.serve(*client, "arbiter", server.listening["grpc"], SECONDS).actions_per_cpu_second
    with serving(python(), PROBES / "echo_server.py") as server:
        theirs = server.serve(*client, "echo", server.listening["grpc"], SECONDS).actions_per_cpu_second
    yield speed_row("Unary SubmitAction, 50 at a time", ours, "grpc.aio echo", theirs, 0.5)
