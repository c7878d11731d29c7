"""A bot that leans on all that must be the same wherever it runs."""

import functools
import signal
import time
from copy import copy

import numpy as np


@functools.cache
def load_model():
    time.sleep(1.5)


class Demanding:
    def __init__(self):
        load_model()
        self.kept = []

    def act(self, view):
        # Only the main thread may do this.
        signal.signal(signal.SIGUSR1, signal.getsignal(signal.SIGUSR1))
        self.kept.append((view, snapshot(view)))
        assert all(snapshot(old) == was for old, was in self.kept)
        return np.random.choice(view.legal_moves[:-1] or view.legal_moves)


def snapshot(view):
    return len(view.history), copy(view.rng).below(1000), list(view.hand)
