"""Runs an `arbiter` command that ends when its standard input does, so that it never outlives the demo."""

import sys

from arbiter.cli import main
from arbiter.core.lifeline import end_with_parent

if __name__ == "__main__":
    end_with_parent(sys.stdin.fileno())
    main()
