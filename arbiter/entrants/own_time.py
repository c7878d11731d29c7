"""A bot's own time: what its processes spend computing or asleep, and not waiting for a core or a disk.

So no other program can make it late. Where there is no /proc, a bot always seems asleep, and all time counts.
"""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from time import clock_gettime, monotonic
from typing import Final

# A bot has this long to start, or one decision's time if that is longer.
START_SECONDS: Final = 10.0
# While it starts, it may compute for this many times as long. In the sandbox Python cannot cache bytecode,
# so a library that was installed without any is compiled at every start.
START_WORK_FACTOR: Final = 6
# However busy the machine is, a wait ends after this many times its limit.
_MAX_STRETCH: Final = 60
# A look takes up to a millisecond, so a quick reply gets none. The time before the first is not charged.
_LOOKS_PER_LIMIT: Final = 50
_MAX_STEP_SECONDS: Final = 0.2
_MAX_DEPTH: Final = 1000
_TICK_SECONDS: Final = 1 / os.sysconf("SC_CLK_TCK")
# Places in /proc/PID/stat, after the name.
_STATE, _PARENT, _CHILDREN_USER, _CHILDREN_SYSTEM = 0, 1, 13, 14


class OwnClock:
    """For one wait, from `began`, for the process `root` and all that it has started."""

    def __init__(self, root: int, limit: float, began: float, starting: bool) -> None:
        # Its own time so far, and for how long others have held it up.
        self.used = 0.0
        self.delay = 0.0
        self._root = root
        self._limit = limit
        self._work_factor = START_WORK_FACTOR if starting else 1
        self._step = min(limit / _LOOKS_PER_LIMIT, _MAX_STEP_SECONDS)
        self._began = self._looked = began
        self._cpu: float | None = None

    def next_wait(self) -> float:
        """How long to wait before asking again, or 0 if its time is up."""
        now = monotonic()
        if now >= self._looked + self._step:
            self._look(now)
        waited = now - self._began
        if min(self.used, waited) >= self._limit or waited > _MAX_STRETCH * max(self._limit, 1):
            return 0.0
        return self._looked + self._step - now

    def _look(self, now: float) -> None:
        family = _family(self._root)
        cpu, elapsed = sum(map(_cpu_seconds, family)), now - self._looked
        if self._cpu is not None:
            # Several cores at once cost no more than one.
            working = min(max(cpu - self._cpu, 0.0), elapsed)
            # If we were held up ourselves, one look says little about all that time.
            asleep = 0.0 if any(map(_is_awake, family)) else min(elapsed, 2 * self._step)
            self.used += working / self._work_factor + asleep
            self.delay += max(elapsed - working - asleep, 0.0)
        self._cpu, self._looked = cpu, now


def _family(root: int) -> list[int]:
    try:
        with os.scandir("/proc") as entries:
            everyone = [(int(entry.name), entry.inode()) for entry in entries if entry.name.isdigit()]
    except OSError:
        return []
    return [pid for pid, inode in everyone if root in _lineage(pid, inode)]


@lru_cache(maxsize=1 << 15)
def _lineage(pid: int, _inode: int) -> list[int]:
    """It and its ancestors. A process stays below its reaper, and one that reuses an id has another inode."""
    lineage: list[int] = []
    while pid and len(lineage) < _MAX_DEPTH and (stat := _stat(f"/proc/{pid}")):
        lineage.append(pid)
        pid = int(stat[_PARENT])
    return lineage


def _cpu_seconds(pid: int) -> float:
    """With that of the children that it has waited for."""
    with suppress(OSError, IndexError):
        stat = _stat(f"/proc/{pid}")
        ticks = int(stat[_CHILDREN_USER]) + int(stat[_CHILDREN_SYSTEM])
        # The id that clock_getcpuclockid gives. Ticks are too coarse for a short decision time.
        return clock_gettime(~pid << 3 | 2) + ticks * _TICK_SECONDS
    return 0.0


def _is_awake(pid: int) -> bool:
    """Whether any of its threads is running, or is waiting for a core or a disk."""
    with suppress(OSError):
        threads = map(_stat, Path(f"/proc/{pid}/task").iterdir())
        return any(stat and stat[_STATE] in b"RD" for stat in threads)
    return False


def _stat(task: str | Path) -> list[bytes]:
    """Empty if it has gone."""
    try:
        return Path(task, "stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return []
