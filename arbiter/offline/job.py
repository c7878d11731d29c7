"""What a worker is sent, and what it sends back. All of it is plain data."""

from dataclasses import dataclass, field
from typing import Final, NamedTuple

from arbiter.entrants.program import Program
from arbiter.entrants.sandbox.bubblewrap import Sandbox
from arbiter.games import GAMES
from arbiter.match.header import Setup
from arbiter.match.setup_cache import SetupCache
from arbiter.tournament.fixtures import Fixture, Fixtures
from arbiter.tournament.plan import Plan
from arbiter.tournament.results import ResultBatch

MAX_WORKERS: Final = 256
_SETUPS: Final = SetupCache(GAMES)


@dataclass(frozen=True, repr=False)
class JobContext:
    """Everything that the matches of one tournament have in common."""

    plan: Plan
    # Setup.text
    setup_text: str
    secret: bytes
    # By entrant, for users' bots.
    programs: dict[int, Program] = field(default_factory=dict)
    # A seed for every match, in place of those that the secret gives. It is for playing one match again.
    deal: bytes = b""

    @property
    def setup(self) -> Setup:
        return _SETUPS.load(self.setup_text)

    @property
    def sandbox(self) -> Sandbox | None:
        return next((program.sandbox for program in self.programs.values()), None)

    def program(self, entrant: int) -> Program:
        return self.programs.get(entrant) or Program(self.plan.entrants[entrant], self.plan.decision_ms)

    def seed(self, fixture: Fixture) -> bytes:
        return self.deal or fixture.seed(self.secret)


class Job(NamedTuple):
    """Consecutive matches of one pairing. A worker plays at least the first, and may leave the rest."""

    context: JobContext
    fixtures: Fixtures
    matches: range
    # The entrants that forfeit without being asked.
    withdrawn: frozenset[int] = frozenset()
    keep_inputs: bool = False
    # Whether users' bots stay up for the next job. Only a worker that ends with the run may keep them.
    keep_bots: bool = False


class PlayedJob(NamedTuple):
    results: ResultBatch
    # Spent on the matches, not counting the start of bots.
    seconds: float
    # If asked for: the matches' inputs, as `pack_inputs` makes them.
    inputs: bytes
    # By entrant, the end of what its bot printed.
    output: dict[int, str]
