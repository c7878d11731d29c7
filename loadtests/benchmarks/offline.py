"""The engines and the tournament command, beside OpenSpiel's crazy_eights."""

from collections.abc import Iterator
from typing import Final

import environments
from processes import PROBES, Run, python, run
from table import Row, speed_row

LOOP_SECONDS: Final = 2
TOURNAMENT_MATCHES: Final = 50_000


def open_spiel(loop: str) -> float:
    command = (
        environments.python_peer(environments.OPEN_SPIEL),
        PROBES / "crazy_eights.py",
        loop,
        LOOP_SECONDS,
    )
    return float(run(*command).output["rate"])


def _ours(loop: str) -> float:
    return float(run(python(), PROBES / "engines.py", loop, LOOP_SECONDS).output["rate"])


def _tournament() -> Run:
    return run(
        *(environments.ours() / "arbiter", "tournament", "--game", "color-clash", "--seed", "bench"),
        *("--bot", "random", "--bot", "strategist", "--matches", TOURNAMENT_MATCHES),
        *("--workers", 1, "--format", "json"),
    )


def engine() -> Iterator[Row]:
    work = "Color Clash engine, random self-play, dealing included"
    yield speed_row(work, _ours("color-clash"), "OpenSpiel in C++", open_spiel("c++"), 0.6)
    work = "Copying a sampled state and playing it out with `random`, from Python"
    yield speed_row(work, _ours("playouts"), "OpenSpiel's rollouts in C++", open_spiel("rollouts"), 1)


def tournament() -> Iterator[Row]:
    theirs, ours = open_spiel("python"), _tournament()
    work = f"`arbiter tournament`, `random` against `strategist`, {TOURNAMENT_MATCHES:,} matches"
    yield speed_row(work, ours.actions_per_cpu_second, "OpenSpiel from Python", theirs, 1)


def odds() -> Iterator[Row]:
    yield speed_row("Clash odds, in swings", _ours("clash"), "OpenSpiel from Python", open_spiel("python"), 2)
