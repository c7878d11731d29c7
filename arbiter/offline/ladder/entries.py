"""What each bot in a ladder's folder is for one run: a version that plays from a copy, or an error."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.sandbox.private_copies import Copy, private_copies
from arbiter.offline.ladder.state import LadderState
from arbiter.tournament.plan import Entrant


@dataclass(frozen=True)
class Playing:
    entrant: Entrant
    # The id of its version.
    version: int


@dataclass(frozen=True)
class Broken:
    name: str
    why: Misconduct
    # The id of its version, unless its files were refused.
    version: int | None = None


@contextmanager
def copied(entrants: list[Entrant], folder: Path, state: LadderState) -> Iterator[list[Playing | Broken]]:
    """The bots play from copies, so the folder may change during the run."""
    within = state.path / "copies"
    # A run that was killed leaves its own behind.
    shutil.rmtree(within, ignore_errors=True)
    within.mkdir()
    with private_copies(entrants, folder, None, [state.path], within) as copies:
        yield [_entry(each.name, copies.get(n, Copy(each, "")), state) for n, each in enumerate(entrants)]
    within.rmdir()


def _entry(name: str, copy: Copy | Misconduct, state: LadderState) -> Playing | Broken:
    if isinstance(copy, Misconduct):
        return Broken(name, copy)
    return Playing(copy.entrant, state.version_id(name, copy.digest))
