"""Plays the house bots' seats in the matches that this replica drives."""

import asyncio
from collections.abc import Collection
from typing import Any, Final, Protocol

import structlog

from arbiter.core.refusal import General
from arbiter.match.act import Act
from arbiter.match.inputs import Input, Leave, LeaveCause
from arbiter.match.reasons import Refereeing
from arbiter.match.referee import Referee
from arbiter.runtime.live_match import LiveMatch
from arbiter.runtime.orders import Order
from arbiter.runtime.sequencer import Sequencer

RETRY_SECONDS: Final = 0.25

log = structlog.get_logger()


class HouseBots(Protocol):
    def names(self, game: str) -> Collection[str]: ...

    async def choose(self, referee: Referee, seat: int) -> Any:
        """The action of the seat's house bot, for the decision that is open when this is called."""


class HouseSeats:
    def __init__(self, bots: HouseBots, sequencer: Sequencer) -> None:
        self._bots = bots
        self._sequencer = sequencer
        self._tasks: dict[LiveMatch, asyncio.Task[None]] = {}

    def attend(self, match: LiveMatch) -> None:
        if match not in self._tasks and _owing_seat(match) is not None:
            self._tasks[match] = asyncio.create_task(self._play(match))

    async def stop(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _play(self, match: LiveMatch) -> None:
        try:
            while (seat := _owing_seat(match)) is not None:
                decision = match.referee.decision
                try:
                    action = await self._bots.choose(match.referee, seat)
                except Exception as error:
                    await self._forfeit(match, seat, type(error).__name__)
                    continue
                if fault := await self._submit(match, Act(seat, decision, action)):
                    await self._forfeit(match, seat, fault)
        finally:
            del self._tasks[match]

    async def _submit(self, match: LiveMatch, entry: Input) -> str | None:
        """Returns the reason, if the input was illegal and not merely overtaken or lost."""
        order = Order(match, entry)
        await self._sequencer.submit([order])
        if order.refusal is None or isinstance(order.refusal.reason, Refereeing):
            return None
        if order.refusal.reason is General.STORE_UNAVAILABLE:
            await asyncio.sleep(RETRY_SECONDS)
            return None
        return order.refusal.reason.name

    async def _forfeit(self, match: LiveMatch, seat: int, cause: str) -> None:
        # Only the kind of fault is logged, since its message could name a card.
        log.error("house bot failed", match_id=match.id, seat=seat, cause=cause)
        await self._submit(match, Leave(seat, LeaveCause.BOT_FAULT, cause))


def _owing_seat(match: LiveMatch) -> int | None:
    if match.driven:
        for seat in match.referee.to_act:
            if match.referee.seats[seat].house_bot:
                return seat
    return None
