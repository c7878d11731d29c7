"""Keeps a typed seed from telling a sandboxed bot its deals, which it could test against likely seeds."""

import hmac
import os
import re
import secrets
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from arbiter.text.files import replace_text


def new_seed() -> str:
    return secrets.token_hex(16)


def private_seed(seed: str, code: str) -> str:
    """The seed to deal from. It is the same for one user, seed and `code`, which stands for all the bots.

    So a bot that has been changed cannot know the deals from an earlier run's replays either.
    """
    # It looks drawn, and not typed: 32 random digits have about 29 different pairs of neighbors.
    if re.fullmatch("[0-9a-f]{32,}", seed) and len(set(pairwise(seed))) > 20:
        return seed
    return hmac.new(_users_key().encode(), f"{seed}\n{code}".encode(), "sha256").hexdigest()[:32]


def _users_key() -> str:
    """Where it cannot be kept, it serves for this run alone."""
    key = new_seed()
    with suppress(OSError, RuntimeError, ValueError):
        file = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "arbiter", "seed-key")
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        if file.exists() and (kept := file.read_text()):
            return kept
        replace_text(file, key)
    return key
