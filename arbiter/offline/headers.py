"""Makes each match's header, the same for playing it and for its record."""

from arbiter.games.color_clash import COLOR_CLASH
from arbiter.match.header import Clock, Header, Seat, Setup
from arbiter.offline.job import JobContext
from arbiter.offline.repeated_deals import RepeatedDeals
from arbiter.tournament.fixtures import Fixture
from arbiter.tournament.plan import Kind


class Headers:
    def __init__(self, context: JobContext) -> None:
        self._context = context
        self._setup = context.setup
        if context.plan.duplicate is not False and self._setup.game is COLOR_CLASH:
            self._setup = Setup(RepeatedDeals(), self._setup.settings)
        self._clock = Clock(context.plan.decision_ms)
        self._seats: dict[tuple[int, ...], tuple[Seat, ...]] = {}
        # The last pairing and deal, and their seed.
        self._deal = (-1, -1)
        self._seed = b""

    def of(self, fixture: Fixture) -> Header:
        seats = self._seats.get(fixture.entrants)
        if seats is None:
            entrants = [self._context.plan.entrants[entrant] for entrant in fixture.entrants]
            seats = tuple(Seat(e.name, e.source if e.kind is Kind.HOUSE else "") for e in entrants)
            self._seats[fixture.entrants] = seats
        if self._deal != (fixture.pairing, fixture.deal):
            self._deal, self._seed = (fixture.pairing, fixture.deal), self._context.seed(fixture)
        # The seed is chosen, so the secret decides nothing, and a record reveals both.
        return Header(fixture.key, self._setup, seats, self._seed, self._seed, self._clock, strict=True)
