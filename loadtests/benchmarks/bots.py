"""A user's own bot against `strategist`: the whole command in wall time, counting the seats' decisions."""

import math
import shlex
from collections.abc import Iterator
from typing import Final

import environments
from offline import LOOP_SECONDS, open_spiel
from processes import PROBES, Run, python, run
from table import Row, speed_row

PEER: Final = "OpenSpiel from Python, observing"
BOT: Final = PROBES / "first_move.py"
# Each of these takes a few seconds.
OWN_PROCESS_MATCHES: Final = 4000
IN_PROCESS_MATCHES: Final = 40_000
STDIO_MATCHES: Final = 2000
LONG_RUN_SECONDS: Final = 10


def _tournament(bot: object, matches: int, *options: object, workers: int = 1) -> Run:
    return run(
        *(environments.ours() / "arbiter", "tournament", "--bot", bot, "--bot", "strategist", *options),
        *("--matches", matches, "--workers", workers, "--seed", "bench", "--format", "json"),
    )


def _speed(bot: object, matches: int, *options: object) -> float:
    played = _tournament(bot, matches, *options)
    assert not played.output["faults"]
    return float(played.output["actions"] / played.wall_seconds)


def kinds() -> Iterator[Row]:
    own = _speed(BOT, OWN_PROCESS_MATCHES)
    yield speed_row("A Python bot in its own process, the default", own, PEER, open_spiel("observing"), 0.2)
    sandboxed = _speed(BOT, OWN_PROCESS_MATCHES, "--sandbox")
    yield speed_row("The same under `--sandbox`", sandboxed, "no sandbox", own, 0.8)
    in_process = _speed(BOT, IN_PROCESS_MATCHES, "--in-process")
    yield speed_row("A Python bot with `--in-process`", in_process, PEER, open_spiel("observing"), 1.5)
    stdio = _speed("stdio:" + shlex.join([str(python()), str(BOT)]), STDIO_MATCHES)
    yield speed_row("A stdio bot, in Python with `json`", stdio, PEER, open_spiel("observing"), 0.08)


def learning() -> Iterator[Row]:
    probes = (python(), "pettingzoo_env.py"), (environments.python_peer(environments.RLCARD), "uno.py")
    ours, uno = (run(each, PROBES / name, "episodes", LOOP_SECONDS).output["rate"] for each, name in probes)
    work = "The PettingZoo environment, with its observation and mask"
    yield speed_row(work, ours, PEER, open_spiel("observing"), 0.3)
    yield speed_row("The same environment", ours, "RLCard's UNO", uno, 3)


def workers() -> Iterator[Row]:
    bot, matches = "random", IN_PROCESS_MATCHES
    while (two := _tournament(bot, matches, workers=2)).wall_seconds < LONG_RUN_SECONDS:
        # Half as many again, since starting up took much of the short run.
        matches = math.ceil(1.5 * matches * LONG_RUN_SECONDS / two.wall_seconds)
    one = _tournament(bot, matches)
    assert one.output == two.output
    yield Row(
        f"`{bot}` on two workers, {matches:,} matches, in wall time",
        f"{two.wall_seconds:.1f} s",
        f"one worker: {one.wall_seconds:.1f} s",
        one.wall_seconds / two.wall_seconds,
        "at least",
        1.8,
    )
