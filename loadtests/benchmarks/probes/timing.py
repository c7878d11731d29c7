"""Times a loop in this process's CPU time. It needs only the standard library, so a peer can use it too."""

import json
import sys
from collections.abc import Callable, Mapping
from itertools import count
from time import process_time


def print_rate(loops: Mapping[str, Callable[[int], int]]) -> None:
    """Takes LOOP SECONDS from the command line. A loop gets a fresh number, and counts its work."""
    loop, seconds = loops[sys.argv[1]], float(sys.argv[2])
    numbers, began, work = count(), process_time(), 0
    while (spent := process_time() - began) < seconds:
        work += loop(next(numbers))
    print(json.dumps({"rate": work / spent}))
