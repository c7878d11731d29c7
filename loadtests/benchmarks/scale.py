"""Memory, disk, and what grows with the matches that are live or stored."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Final

import environments
from processes import PROBES, Run, Server, arbiter, python, scratch, serving
from table import Row, medians

LIVE_MATCHES: Final = 10_000
WATCHERS: Final = 5_000
PEER_LIVE_MATCHES: Final = 500
# A live match is measured halfway through a match of average length.
ACTIONS_INTO_A_MATCH: Final = 35
FEW_IN_FLIGHT: Final = 500
FINISHED_MATCHES: Final = 100_000
MATCHES_A_ROUND: Final = 1_500
MATCHES_ON_DISK: Final = 5_000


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


def stored() -> Iterator[Row]:
    tenth = FINISHED_MATCHES // 10
    with scratch() as full, scratch() as empty:
        with arbiter(full) as large, arbiter() as small:
            _play(small, tenth)
            _play(large, tenth)
            early_mb = large.resident_bytes() / 1e6
            _play(large, FINISHED_MATCHES - tenth)
            late_mb = large.resident_bytes() / 1e6
            yield from medians(partial(_stored_cost, large, small))
        # The first start creates the store, which is no part of the comparison.
        _start_seconds(empty)
        yield from medians(partial(_start_up, full, empty))
    work = f"Memory after {FINISHED_MATCHES:,} matches have finished"
    yield Row(work, f"{late_mb:.0f} MB", f"{tenth:,}: {early_mb:.0f} MB", late_mb / early_mb, "at most", 1.1)


def _stored_cost(large: Server, small: Server) -> Iterator[Row]:
    many, few = f"{FINISHED_MATCHES:,} matches stored", f"{FINISHED_MATCHES // 10:,}"
    yield _cost_row(many, _play(large, MATCHES_A_ROUND), few, _play(small, MATCHES_A_ROUND))


def _start_up(full: Path, empty: Path) -> Iterator[Row]:
    ours, beside = _start_seconds(full), _start_seconds(empty)
    work = f"Start-up with {FINISHED_MATCHES:,} finished matches"
    yield Row(work, f"{ours:.2f} s", f"none: {beside:.2f} s", ours / beside, "at most", 1.2)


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
    with arbiter(folder) as server:
        return server.start_seconds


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
