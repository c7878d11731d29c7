"""What a worker is sent, and what it sends back. All of it is plain data."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Final, NamedTuple

from arbiter.entrants.sandbox.bubblewrap import Sandbox
from arbiter.games import GAMES
from arbiter.match.header import Setup
from arbiter.match.setup_cache import SetupCache
from arbiter.tournament.fixtures import Fixture, Fixtures
from arbiter.tournament.plan import Entrant, Plan
from arbiter.tournament.results import Results

MAX_WORKERS: Final = 256
_SETUPS: Final = SetupCache(GAMES)


@dataclass(frozen=True, repr=False)
class Tournament:
    """Everything that the matches of one tournament have in common."""

    plan: Plan
    # Setup.text
    setup_text: str
    secret: bytes
    # Where users' bots are started, and what their paths are relative to.
    directory: str = "."
    # By entrant, each Python bot's file as it was when the run began.
    sources: dict[int, bytes] = field(default_factory=dict)
    # A seed for every match, in place of those that the secret gives. It is for playing one match again.
    deal: bytes = b""
    # Whether Python bots run in the workers' own processes.
    in_process: bool = False
    # With one, each user's bot must have a folder that is a private copy: its own, or one in `copies`.
    sandbox: Sandbox | None = None
    # By entrant, the bot that is run in place of the plan's. See private_copies.py.
    copies: dict[int, Entrant] = field(default_factory=dict)

    @property
    def setup(self) -> Setup:
        return _SETUPS.load(self.setup_text)

    def entrant(self, number: int) -> Entrant:
        return self.copies.get(number, self.plan.entrants[number])

    def directory_of(self, entrant: int) -> str:
        """Where that bot is started."""
        return str(Path(self.directory, self.entrant(entrant).folder))

    def seed(self, fixture: Fixture) -> bytes:
        return self.deal or fixture.seed(self.secret)


class Job(NamedTuple):
    """Consecutive matches of one pairing. A worker plays at least the first, and may leave the rest."""

    tournament: Tournament
    fixtures: Fixtures
    matches: range
    # The entrants that forfeit without being asked.
    withdrawn: frozenset[int] = frozenset()
    keep_inputs: bool = False
    # Whether users' bots stay up for the next job. Only a worker that ends with the run may keep them.
    keep_bots: bool = False


class Done(NamedTuple):
    results: Results
    # Spent on the matches, not counting the start of bots.
    seconds: float
    # If asked for: the matches' inputs, as `pack_inputs` makes them.
    inputs: bytes
    # By entrant, the end of what its bot printed.
    output: dict[int, str]
