"""Runs an `arbiter` command that ends when its standard input does, so that it never outlives the demo."""

import os
import signal
import threading

from arbiter.cli import main


def _end_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    main()
