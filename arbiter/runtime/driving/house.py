"""Plays the house bots' seats in the matches that this replica drives."""

import asyncio
from collections.abc import Collection
from typing import Any, Final, Protocol

import structlog

from arbiter.core.refereeing import Refereeing
from arbiter.core.refusal import General
from arbiter.match.act import Act
from arbiter.match.inputs import Abort, AbortCause, Input, Leave, LeaveCause
from arbiter.match.referee import Referee
from arbiter.runtime.costs.accounts import Account, Accounts
from arbiter.runtime.costs.paying import spawn
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.orders import Order
from arbiter.runtime.matches.sequencer import Sequencer

RETRY_SECONDS: Final = 0.25
SHORTAGE_SECONDS: Final = 2.0

log = structlog.get_logger()


class HouseBots(Protocol):
    def names(self, game: str) -> Collection[str]: ...

    async def choose(self, referee: Referee, seat: int) -> Any:
        """The action of the seat's house bot, for the decision that is open when this is called."""


class HouseSeats:
    """The bots' time and moves are charged to the match's creator."""

    def __init__(self, bots: HouseBots, sequencer: Sequencer, accounts: Accounts) -> None:
        self._bots = bots
        self._sequencer = sequencer
        self._accounts = accounts
        self._tasks: dict[LiveMatch, asyncio.Task[None]] = {}

    def attend(self, match: LiveMatch) -> None:
        if match not in self._tasks and _owing_seat(match) is not None:
            account = self._accounts.of_creator(match.options.creator)
            self._tasks[match] = spawn(self._play(match, account), account)

    def drop(self, match: LiveMatch) -> None:
        """Ends the bots' work on a match that is over, or is no longer ours."""
        if task := self._tasks.pop(match, None):
            task.cancel()

    async def stop(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _play(self, match: LiveMatch, account: Account) -> None:
        await account.wait_turn()
        while (seat := _owing_seat(match)) is not None:
            if _is_abandoned(match) and not account.admit_abandoned_move():
                await self._submit(match, Abort(AbortCause.IDLE))
            else:
                await self._move(match, seat)
            account.charge_rows(1)
            await account.wait_turn()
        del self._tasks[match]

    async def _move(self, match: LiveMatch, seat: int) -> None:
        decision, stands_in = match.referee.decision, seat in match.referee.stood_in
        try:
            action = await self._bots.choose(match.referee, seat)
        except (OSError, MemoryError) as error:
            # A lack of workers, descriptors or memory is the arbiter's fault, and never the seat's.
            log.warning("house bot delayed", match_id=match.id, seat=seat, cause=type(error).__name__)
            await asyncio.sleep(SHORTAGE_SECONDS)
        except Exception as error:
            await self._forfeit(match, seat, type(error).__name__)
        else:
            if fault := await self._submit(match, Act(seat, decision, action, by_stand_in=stands_in)):
                await self._forfeit(match, seat, fault)

    async def _submit(self, match: LiveMatch, entry: Input) -> str | None:
        """Returns the reason, if the input was illegal and not merely overtaken or lost."""
        order = Order(match, entry)
        await self._sequencer.submit([order])
        if order.refusal is None or match.set_aside or isinstance(order.refusal.reason, Refereeing):
            return None
        if order.refusal.reason is General.STORE_UNAVAILABLE:
            await asyncio.sleep(RETRY_SECONDS)
            return None
        return order.refusal.reason.name

    async def _forfeit(self, match: LiveMatch, seat: int, cause: str) -> None:
        # Only the kind of fault is logged, since its message could name a card.
        log.error("house bot failed", match_id=match.id, seat=seat, cause=cause)
        await self._submit(match, Leave(seat, LeaveCause.BOT_FAULT, cause))


def _is_abandoned(match: LiveMatch) -> bool:
    referee = match.referee
    return all(referee.house_bot_at(seat) or referee.has_left(seat) for seat in range(len(referee.seats)))


def _owing_seat(match: LiveMatch) -> int | None:
    if match.driven:
        for seat in match.referee.to_act:
            if match.referee.house_bot_at(seat):
                return seat
    return None
