"""One run of a ladder: a round robin of each bot's present version, of which most is already played."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Final

from arbiter.entrants.kinds import load_errors
from arbiter.entrants.program import Program
from arbiter.entrants.sandbox.bubblewrap import Sandbox
from arbiter.match.header import Setup
from arbiter.match.referee import Referee
from arbiter.offline.headers import Headers
from arbiter.offline.job import JobContext, PlayedJob
from arbiter.offline.ladder.entries import Broken, Playing
from arbiter.offline.ladder.state import ANCHOR_ID, JobTerms, LadderState, renumbered
from arbiter.offline.runner import Runner
from arbiter.tournament.fixtures import Fixture
from arbiter.tournament.plan import Entrant, Kind, Plan
from arbiter.tournament.results import Cause
from arbiter.tournament.schedule import Schedule

# The anchor's number among the entrants.
ANCHOR: Final = 0


@dataclass(frozen=True)
class LadderTerms:
    setup: Setup
    # A house bot's name.
    anchor: str
    # For each pairing.
    matches: int
    decision_ms: int
    sandbox: Sandbox | None


class Ladder:
    def __init__(
        self, state: LadderState, terms: LadderTerms, entries: list[Playing | Broken], final: bool = False
    ) -> None:
        """A `final` counts no match that was played before it."""
        self.state = state
        self.terms = terms
        self.broken = [entry for entry in entries if isinstance(entry, Broken)]
        # How many matches this run has played.
        self.played = 0
        playing = [entry for entry in entries if isinstance(entry, Playing)]
        taken = {entry.name for entry in self.broken} | {entry.entrant.name for entry in playing}
        # No entrant's name can have a slash in its middle.
        name = f"house/{terms.anchor}" if terms.anchor in taken else terms.anchor
        anchor = Playing(Entrant(name, Kind.HOUSE, terms.anchor), ANCHOR_ID)
        # By entrant.
        self.entries = [anchor, *sorted(playing, key=lambda entry: entry.version)]
        if final:
            state.begin_final([entry.version for entry in self.entries])

    def drop_broken(self, at_once: int) -> None:
        """Tries to load each bot that has matches to play, and sets aside those that fail."""
        # A new version goes first. If it is broken, the others may have nothing to play.
        for have_played in (False, True):
            due = {entrant: self._program(entrant) for entrant in self._due(have_played)}
            errors = load_errors(due, self.terms.setup, at_once)
            for entrant in sorted(errors, reverse=True):
                entry = self.entries.pop(entrant)
                self.broken.append(Broken(entry.entrant.name, errors[entrant], entry.version))
        self.broken.sort(key=lambda broken: broken.name)

    def runners(self) -> Iterator[Runner]:
        """Run each in turn, giving its results to `store`.

        A bot meets the anchor first. If it is withdrawn there, nobody else need wait for it to hang again.
        """
        if pairs := self._pairs():
            first = self._runner([pair for pair in pairs if ANCHOR in pair])
            yield first
            faults = [fault for pairing in first.schedule.pairings for fault in pairing.fault_counts]
            yield self._runner(pairs, frozenset(who for who, cause in faults if cause is Cause.WITHDRAWN))

    def store(self, runner: Runner, done: PlayedJob) -> None:
        versions = self._versions(runner.schedule.pairings[done.results.pairing].entrants)
        terms = JobTerms(runner.context.secret.hex(), self.terms.decision_ms)
        self.state.append(list(versions.values()), renumbered(done.results, versions), done.inputs, terms)
        self.played += len(done.results.winners)
        for entrant, text in done.output.items():
            self.state.add_output(versions[entrant], text)

    def schedule(self) -> Schedule | None:
        """Every pairing, with its stored results. None while the anchor is alone."""
        pairs = self._pairs()
        return self._runner(pairs).schedule if pairs else None

    def replay(self, schedule: Schedule, fixture: Fixture) -> Referee:
        return next(self.replays(schedule, fixture.pairing, range(fixture.match, fixture.match + 1)))

    def replays(self, schedule: Schedule, pairing: int, matches: range) -> Iterator[Referee]:
        store, fixtures = self.state.store, schedule.pairings[pairing].fixtures
        pair = self._versions(fixtures.entrants).values()
        for job in self.state.jobs(list(pair)):
            if wanted := range(max(job.first_match, matches.start), min(job.end_match, matches.stop)):
                with store.reading():
                    terms, played_as = JobTerms.of(job), store.results(job, schedule.plan, pair).pairing
                    plan = replace(schedule.plan, decision_ms=terms.decision_ms)
                    headers = Headers(JobContext(plan, self.terms.setup.text, bytes.fromhex(terms.secret)))
                seated = [(n, headers.of(fixtures.at(n)._replace(pairing=played_as))) for n in wanted]
                yield from store.replay(job, seated)

    def _context(self) -> JobContext:
        """Each has a secret of its own, so not even a match that was cut short is dealt again."""
        terms, entrants = self.terms, tuple(entry.entrant for entry in self.entries)
        plan = Plan(entrants, terms.matches, duplicate=False, decision_ms=terms.decision_ms)
        programs = {entrant: self._program(entrant) for entrant in range(len(entrants))}
        return JobContext(plan, terms.setup.text, secrets.token_bytes(32), programs)

    def _program(self, entrant: int) -> Program:
        return Program(self.entries[entrant].entrant, self.terms.decision_ms, self.terms.sandbox)

    def _runner(self, pairs: list[tuple[int, ...]], withdrawn: frozenset[int] = frozenset()) -> Runner:
        context = self._context()
        runner = Runner(context, Schedule(context.plan, [pairs]), withdrawn)
        for number, pair in enumerate(pairs):
            versions = self._versions(pair)
            entrants = {version: entrant for entrant, version in versions.items()}
            for job in self.state.jobs(list(versions.values())):
                results = self.state.store.results(job, context.plan, entrants)
                runner.count(replace(renumbered(results, entrants), pairing=number))
        return runner

    def _pairs(self) -> list[tuple[int, ...]]:
        """Who opens a pairing depends on its two versions alone, so it is the same in every run."""
        pairs = combinations(range(len(self.entries)), 2)
        return [pair[::-1] if sum(self._versions(pair).values()) % 2 else pair for pair in pairs]

    def _versions(self, pair: tuple[int, ...]) -> dict[int, int]:
        return {entrant: self.entries[entrant].version for entrant in pair}

    def _due(self, have_played: bool) -> list[int]:
        """The entrants with matches to play, among those that have played before or those that have not."""
        schedule = self.schedule()
        pairings = schedule.pairings if schedule else []
        due = {entrant for pairing in pairings if not pairing.finished for entrant in pairing.entrants}
        begun = {entrant for pairing in pairings if pairing.played for entrant in pairing.entrants}
        return sorted((due & begun if have_played else due - begun) - {ANCHOR})
