"""How one bot is to be run. It is plain data, so a worker can be sent it."""

from dataclasses import dataclass
from pathlib import Path

from arbiter.entrants.sandbox.bubblewrap import Sandbox
from arbiter.tournament.plan import Entrant


@dataclass(frozen=True, repr=False)
class Program:
    entrant: Entrant
    decision_ms: int
    # With one, the entrant must be a private copy.
    sandbox: Sandbox | None = None
    # What the entrant's paths are relative to.
    directory: Path = Path()
    # A Python bot's file as it was when the run began.
    code: bytes | None = None
    # Whether a Python bot runs in the worker's own process.
    in_process: bool = False

    @property
    def home(self) -> str:
        """Where it is started."""
        return str(self.directory / self.entrant.folder)
