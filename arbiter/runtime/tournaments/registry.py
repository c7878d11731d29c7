"""What callers may ask of server tournaments. Any replica answers, from the store."""

import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Final

import structlog

from arbiter.core.credentials import is_id
from arbiter.core.randomness import SEED_BYTES
from arbiter.core.refusal import Code, General, Reason, Refusal
from arbiter.match.header import Clock, Seat, Setup
from arbiter.runtime.ids import new_id
from arbiter.runtime.lobby.match_factory import MatchFactory
from arbiter.runtime.lobby.mode import Mode
from arbiter.runtime.lobby.modes import Modes
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.players.registry import Players
from arbiter.runtime.reasons import Access
from arbiter.runtime.signals import Signals
from arbiter.runtime.tournaments.driver import TournamentDriver
from arbiter.runtime.tournaments.matches import abort
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.database import StoreError, Topic
from arbiter.store.players import StoredPlayer
from arbiter.store.tournaments import (
    NewTournament,
    Revision,
    StoredTournament,
    TournamentState,
    TournamentStore,
)
from arbiter.tournament.hosted import Admission, Hosted, dump_entrants
from arbiter.tournament.plan import Entrant, Kind

MAX_UNFINISHED: Final = 100

log = structlog.get_logger()


class TournamentReason(Reason):
    """Reasons about server tournaments."""

    TOURNAMENT_NOT_FOUND = Code.NOT_FOUND, "No tournament has this id, or retention has deleted it."
    TOURNAMENT_SET_ASIDE = Code.DATA_LOSS, "The stored tournament cannot be read. The server's log says why."
    TOURNAMENT_NOT_OPEN = Code.FAILED_PRECONDITION, "The tournament no longer takes entries."
    TOURNAMENT_OVER = Code.FAILED_PRECONDITION, "The tournament has finished or was cancelled."
    TOURNAMENT_FULL = (
        Code.FAILED_PRECONDITION,
        "One more entrant would break the tournament's terms or limits.",
    )
    TOO_FEW_ENTRANTS = Code.FAILED_PRECONDITION, "The tournament needs more entrants before it starts."
    NOT_ADMITTED = Code.PERMISSION_DENIED, "The tournament's `admission` does not let this player enter."
    ALREADY_ENTERED = Code.ALREADY_EXISTS, "The player is already an entrant."
    NAME_TAKEN = Code.ALREADY_EXISTS, "Another entrant has this name."


def _not_found() -> Refusal:
    return Refusal(TournamentReason.TOURNAMENT_NOT_FOUND, "no tournament has this id")


def _unreadable() -> Refusal:
    return Refusal(TournamentReason.TOURNAMENT_SET_ASIDE, "the tournament cannot be read, and is set aside")


@contextmanager
def reading(row: StoredTournament) -> Iterator[None]:
    """Makes one Refusal of whatever a damaged row raises."""
    if row.set_aside:
        raise _unreadable()
    try:
        yield
    except StoreError:
        raise
    except Exception as error:
        log.error("tournament unreadable", tournament_id=row.id, cause=type(error).__name__)
        raise _unreadable() from None


def hosted_of(row: StoredTournament) -> Hosted:
    with reading(row):
        return Hosted.load(row.terms, row.entrants)


def _with_entrant(entrants: Sequence[Entrant], new: Entrant) -> list[Entrant]:
    for entrant in entrants:
        if new.kind is Kind.REMOTE and (entrant.kind, entrant.source) == (new.kind, new.source):
            raise Refusal(TournamentReason.ALREADY_ENTERED, f"this player has entered as {entrant.name!r}")
    if any(entrant.name == new.name for entrant in entrants):
        raise Refusal(TournamentReason.NAME_TAKEN, "another entrant has this name; choose another")
    return [*entrants, new]


def _in_mode(hosted: Hosted, mode: Mode) -> Hosted:
    clock = mode.clock or Clock(hosted.plan.decision_ms)
    plan = replace(hosted.plan, seats=mode.seat_count, decision_ms=clock.decision_ms)
    return replace(hosted, plan=plan, reserve_ms=clock.reserve_ms, owned_cards_only=mode.owned_cards_only)


class Tournaments:
    """An entrant is asked for as a Seat, which has a name and a house bot or a player."""

    def __init__(
        self,
        store: TournamentStore,
        driver: TournamentDriver,
        setup_of: Callable[[str], Awaitable[Setup]],
        modes: Modes,
        matches: Matches,
        factory: MatchFactory,
        players: Players,
        signals: Signals,
    ) -> None:
        self.store = store
        self._driver = driver
        self._setup_of = setup_of
        self._modes = modes
        self._matches = matches
        self._factory = factory
        self._players = players
        self._signals = signals

    async def create(
        self,
        read_mode: Callable[[], Awaitable[Mode]],
        hosted: Hosted,
        wanted: Sequence[Seat],
        request: str | None,
        fingerprint: str,
    ) -> StoredTournament:
        """`request` names the caller's request, if it may be retried, and `fingerprint` all that it asked."""
        # A retry must succeed even if one of its players has been revoked since, or its mode deleted.
        row = await self.store.of_request(request) if request else None
        if row is None:
            mode = await read_mode()
            setup, hosted = mode.setup, _in_mode(hosted, mode)
            entrants: list[Entrant] = []
            for seat in wanted:
                entrants = _with_entrant(entrants, await self._entrant(setup, hosted, seat))
            terms, secret = hosted.with_entrants(entrants).dump_terms(), os.urandom(SEED_BYTES).hex()
            new = NewTournament(
                new_id(), request, fingerprint, setup.digest, terms, secret, dump_entrants(entrants)
            )
            row = await self.store.create(new, setup.text, MAX_UNFINISHED)
            if row is None:
                raise Refusal(
                    General.LIMIT_REACHED, f"the limit of {MAX_UNFINISHED} unfinished tournaments is reached"
                )
            log.info("tournament created", tournament_id=row.id, game=setup.game.name)
        # Where no fingerprint is known, the terms are all that can be compared.
        if row.fingerprint != fingerprint and (row.fingerprint or hosted_of(row).with_entrants(()) != hosted):
            raise Refusal(Access.REQUEST_ID_REUSED, "this request_id has already created another tournament")
        return row

    async def enter(self, id: str, wanted: Seat, player: StoredPlayer | None) -> StoredTournament:
        """`player` is the one that enters itself, or None for an operator's entry."""
        row = await self.get(id)
        with reading(row):
            setup = await self.setup_of(row)
        new = await self._entrant(setup, hosted_of(row), wanted)

        def decide(row: StoredTournament, now_ms: int) -> StoredTournament:
            hosted = hosted_of(row)
            entrants = hosted.plan.entrants
            # A player that names nothing is content with the name that an operator entered it under.
            content = new.kind is Kind.REMOTE and not wanted.name
            if new in entrants or (content and any(replace(new, name=old.name) == old for old in entrants)):
                return row
            if player and hosted.admission is Admission.CLOSED:
                raise Refusal(
                    TournamentReason.NOT_ADMITTED, "only an operator enters bots in this tournament"
                )
            if player and player.guest and hosted.admission is not Admission.GUESTS:
                raise Refusal(TournamentReason.NOT_ADMITTED, "this tournament does not admit guests")
            if row.state != TournamentState.OPEN:
                raise Refusal(TournamentReason.TOURNAMENT_NOT_OPEN, f"the tournament is {row.state}")
            entered = _with_entrant(entrants, new)
            try:
                hosted.with_entrants(entered)
            except Refusal as refusal:
                raise Refusal(
                    TournamentReason.TOURNAMENT_FULL, f"the tournament is full: {refusal}"
                ) from None
            return replace(row, entrants=dump_entrants(entered))

        return await self._change(id, decide)

    async def start(self, id: str) -> StoredTournament:
        driver, mode = self._driver.name, await self._mode_to_start(await self.get(id))

        def decide(row: StoredTournament, now_ms: int) -> StoredTournament:
            if mode and row.state == TournamentState.OPEN:
                terms = _in_mode(hosted_of(row), mode).dump_terms()
                row = replace(row, setup_digest=mode.setup.digest, terms=terms)
            plan = hosted_of(row).plan
            fewest, count = plan.fewest_entrants, len(plan.entrants)
            if row.state == TournamentState.CANCELLED:
                raise Refusal(TournamentReason.TOURNAMENT_OVER, "the tournament was cancelled")
            if count < fewest:
                raise Refusal(
                    TournamentReason.TOO_FEW_ENTRANTS,
                    f"the tournament needs {fewest} entrants, and has {count}",
                )
            running = replace(row, state=TournamentState.RUNNING.value, driver=driver)
            return running if row.state == TournamentState.OPEN else row

        row = await self._change(id, decide, mode.setup if mode else None)
        self._driver.wakeup.wake()
        return row

    async def _mode_to_start(self, row: StoredTournament) -> Mode | None:
        """An open tournament's mode, as it is now."""
        if row.state != TournamentState.OPEN or not (name := hosted_of(row).mode):
            return None
        mode = await self._modes.get(name)
        if mode.setup.game is not (await self.setup_of(row)).game:
            raise Refusal(Access.TERMS_NOT_OFFERED, f"the mode {name} is now of another game")
        return mode

    async def cancel(self, id: str) -> StoredTournament:
        """Its driver then writes the last report, and aborts any match that it was just creating."""

        def decide(row: StoredTournament, now_ms: int) -> StoredTournament:
            if row.state == TournamentState.FINISHED:
                raise Refusal(TournamentReason.TOURNAMENT_OVER, "the tournament has finished")
            undriven = row.state == TournamentState.OPEN or row.set_aside
            ended_ms = row.ended_ms or (now_ms if undriven else None)
            return replace(row, state=TournamentState.CANCELLED.value, ended_ms=ended_ms)

        row = await self._change(id, decide)
        for fixture in await self.store.uncounted(row.id):
            if fixture.match_id:
                await abort(self._matches, fixture.match_id)
        log.info("tournament cancelled", tournament_id=id)
        return row

    async def get(self, id: str) -> StoredTournament:
        row = await self.store.get(id) if is_id(id) else None
        if row is None:
            raise _not_found()
        return row

    async def revision(self, id: str) -> Revision:
        revision = await self.store.revision(id) if is_id(id) else None
        if revision is None:
            raise _not_found()
        return revision

    async def revisions(self, id: str, wakeup: Wakeup) -> AsyncGenerator[Revision]:
        """Yields the revision now, and each other one that is seen. After a failover, that may be older."""
        with self._signals.listening(Topic.TOURNAMENT, id, wakeup):
            yield (seen := await self.revision(id))
            while True:
                await wakeup.wait_up_to(self._signals.poll_seconds)
                latest = seen
                with suppress(StoreError):
                    latest = await self.revision(id)
                if latest != seen:
                    yield (seen := latest)

    async def setup_of(self, row: StoredTournament) -> Setup:
        return await self._setup_of(row.setup_digest)

    async def _entrant(self, setup: Setup, hosted: Hosted, seat: Seat) -> Entrant:
        if seat.house_bot:
            self._factory.check(setup, [seat] * hosted.plan.seats)
            return Entrant(seat.name or seat.house_bot, Kind.HOUSE, seat.house_bot)
        player = await self._players.active(seat.player_id)
        if player is None:
            raise Refusal(Access.PLAYER_NOT_FOUND, "an entrant's player_id is unknown or revoked")
        return Entrant(seat.name or player.name.strip() or player.id, Kind.REMOTE, player.id)

    async def _change(
        self, id: str, decide: Callable[[StoredTournament, int], StoredTournament], setup: Setup | None = None
    ) -> StoredTournament:
        row = (
            await self.store.change(id, decide, {setup.digest: setup.text} if setup else {})
            if is_id(id)
            else None
        )
        if row is None:
            raise _not_found()
        self._signals.send(Topic.TOURNAMENT, id)
        return row
