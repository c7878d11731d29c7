"""A bot that plays its first legal move: a class for Python, and a stdio bot when it is run."""

import json
import sys
from typing import Any


class FirstMove:
    def act(self, view: Any) -> Any:
        return view.legal_moves[0]


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.loads(line)["view"]["colorClash"]["legalMoves"][0], flush=True)
