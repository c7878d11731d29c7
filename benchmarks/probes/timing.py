"""Times a loop in this process's CPU time. It needs only the standard library, so a peer can use it too."""

import json
import sys
from collections.abc import Callable, Mapping
from itertools import count
from time import process_time


def print_laps(loops: Mapping[str, Callable[[int], int]]) -> None:
    """Takes LOOP LAPS SECONDS from the command line. A loop gets a fresh number, and counts its work."""
    loop, laps, seconds = loops[sys.argv[1]], int(sys.argv[2]), float(sys.argv[3])
    numbers, rates = count(), []
    for _ in range(laps):
        began, work = process_time(), 0
        while (spent := process_time() - began) < seconds:
            work += loop(next(numbers))
        rates.append(work / spent)
    print(json.dumps({"laps": rates}))
