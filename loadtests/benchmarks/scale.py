"""Memory, disk, and what grows with the matches that are live or stored."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Final

import environments
from processes import PROBES, Run, Server, arbiter, python, scratch, serving
from table import Row

LIVE_MATCHES: Final = 10_000
WATCHERS: Final = 5_000
PEER_LIVE_MATCHES: Final = 500
# A live match is measured halfway through a match of average length.
ACTIONS_INTO_A_MATCH: Final = 35
FEW_IN_FLIGHT: Final = 500
FINISHED_MATCHES: Final = 100_000
MATCHES_ON_DISK: Final = 5_000
STARTS: Final = 3


def memory() -> Iterator[Row]:
    with arbiter() as server:
        empty = server.resident_bytes()
        fill = python(), PROBES / "fill_server.py", server.listening["grpc"]
        server.serve(*fill, "seat", LIVE_MATCHES, ACTIONS_INTO_A_MATCH)
        each_kb = (server.resident_bytes() - empty) / LIVE_MATCHES / 1e3
        with serving(*fill, "watch", WATCHERS):
            total_mb = server.resident_bytes() / 1e6
    work = f"Memory for a live match, {ACTIONS_INTO_A_MATCH} actions in"
    yield Row(work, f"{each_kb:.1f} KB", f"boardgame.io: {_peer_kb():.0f} KB", each_kb, "under", 20, " KB")
    work = f"Memory for {LIVE_MATCHES:,} live matches and {WATCHERS:,} watchers"
    yield Row(work, f"{total_mb:.0f} MB", "", total_mb, "under", 500, " MB")


def _peer_kb() -> float:
    """Its heap after a full collection, which is less than the resident memory that we count as ours."""
    folder = environments.boardgame_io()
    with serving("node", "--expose-gc", folder / "server.js") as server:
        players = "node", folder / "players.js", server.listening["port"]
        done = server.serve(*players, "seat", PEER_LIVE_MATCHES, ACTIONS_INTO_A_MATCH)
    return float(done.output["heap_growth_bytes"] / done.output["matches"] / 1e3)


def live() -> Iterator[Row]:
    def play(in_flight: int) -> Run:
        with arbiter() as server:
            return _play(server, 12 * FEW_IN_FLIGHT, "--matches", in_flight, "--batch", FEW_IN_FLIGHT // 2)

    many = 10 * FEW_IN_FLIGHT
    yield _cost_row(f"{many:,} matches in play", play(many), f"{FEW_IN_FLIGHT:,}", play(FEW_IN_FLIGHT))


def stored(finished: int = FINISHED_MATCHES) -> Iterator[Row]:
    tenth, sample = finished // 10, finished // 25
    with scratch() as folder:
        empty_start = _start_seconds(folder)
        with arbiter(folder) as server:
            _play(server, tenth)
            early, early_mb = _play(server, sample), server.resident_bytes() / 1e6
            _play(server, finished - tenth - sample)
            late, late_mb = _play(server, sample), server.resident_bytes() / 1e6
        full_start = _start_seconds(folder)
    yield _cost_row(f"{finished:,} matches stored", late, f"{tenth:,}", early)
    work = f"Start-up with {finished:,} finished matches"
    yield Row(
        work, f"{full_start:.2f} s", f"none: {empty_start:.2f} s", full_start / empty_start, "at most", 1.2
    )
    work = f"Memory after {finished + sample:,} matches have finished"
    beside = f"{tenth + sample:,}: {early_mb:.0f} MB"
    yield Row(work, f"{late_mb:.0f} MB", beside, late_mb / early_mb, "at most", 1.1)


def disk() -> Iterator[Row]:
    with scratch() as folder:
        with arbiter(folder):
            pass
        empty = _bytes_in(folder)
        with arbiter(folder) as server:
            moves = _play(server, MATCHES_ON_DISK).output["actions"]
        grown = _bytes_in(folder) - empty
    each, work = grown / moves, "Disk for a finished match, for each move"
    yield Row(work, f"{grown / MATCHES_ON_DISK:,.0f} bytes a match", "", each, "at most", 35, " bytes")


def _bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.iterdir())


def _play(server: Server, matches: int, *options: object) -> Run:
    return server.saturate("--seconds", 86_400, "--total", matches, *options)


def _start_seconds(folder: Path) -> float:
    seconds = []
    for _ in range(STARTS):
        with arbiter(folder) as server:
            seconds.append(server.start_seconds)
    return median(seconds)


def _cost_row(many: str, large: Run, few: str, small: Run) -> Row:
    ours, beside = 1e6 / large.actions_per_cpu_second, 1e6 / small.actions_per_cpu_second
    return Row(
        f"A move's cost with {many}",
        f"{ours:.1f} µs",
        f"{few}: {beside:.1f} µs",
        ours / beside,
        "at most",
        1.3,
    )
