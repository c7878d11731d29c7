"""What each bot in a ladder's folder is for one run: a version that plays from a copy, or an error."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from arbiter.core.refusal import Refusal
from arbiter.entrants.sandbox.files import copy_files
from arbiter.entrants.submissions import Submission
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
    # For the organiser. It may hold a traceback, lines of source and local paths.
    error: str
    # What the site says of it.
    public_error: str
    # The id of its version, unless its files were refused.
    version: int | None = None


@contextmanager
def copied(submissions: list[Submission], state: LadderState) -> Iterator[list[Playing | Broken]]:
    """The bots play from copies, so the folder may change during the run."""
    copies = state.path.absolute() / "copies"
    # A run that was killed leaves its own behind.
    shutil.rmtree(copies, ignore_errors=True)
    copies.mkdir(0o700)
    try:
        yield [
            _enter(submission, copies / str(number), state) for number, submission in enumerate(submissions)
        ]
    finally:
        shutil.rmtree(copies, ignore_errors=True)


def _enter(submission: Submission, folder: Path, state: LadderState) -> Playing | Broken:
    name, copy = submission.name, folder / submission.path.name
    folder.mkdir()
    # Whatever our umask, since a sandboxed bot may run as another user.
    folder.chmod(0o755)
    try:
        digest = copy_files(submission.path, copy)
    except Refusal as refusal:
        return Broken(name, refusal.message, refusal.message)
    entrant = Submission(name, copy).entrant()
    if not entrant.folder:
        entrant = replace(entrant, source=copy.name, folder=str(folder))
    return Playing(entrant, state.version_id(name, digest))
