"""New ids for matches, players, tournaments and replicas."""

import os
import re
import time
from typing import Final

looks_issued: Final = re.compile(r"[0-9a-f]{24}").fullmatch


def new_id() -> str:
    """Ids rise with time, which keeps inserts at one end of the store's index."""
    return f"{time.time_ns() // 1_000_000:011x}{os.urandom(7).hex()[1:]}"
