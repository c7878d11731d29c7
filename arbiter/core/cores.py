"""How many cores this process may use."""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Final

# A container's CPU limit, as "QUOTA PERIOD" or "max PERIOD".
_CPU_LIMIT: Final = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    """`os.cpu_count` gives the whole machine's, even in a container or under `taskset`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, _CPU_LIMIT.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores
