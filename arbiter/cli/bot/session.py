"""Plays a bot's seats, and prints what comes of them."""

from collections.abc import Iterable
from contextlib import aclosing
from weakref import WeakSet

import click

from arbiter.entrants.loading import traceback_of
from arbiter.text.terminal import escaped
from arbiter_client import ArbiterError, Client, Departure, SeatResult
from arbiter_client.hosting import BotThread, NewSeat, play_seats


class Session:
    def __init__(self, most_results: int | None) -> None:
        self.bot_thread = BotThread()
        self.failed = False
        self._printed: WeakSet[ArbiterError] = WeakSet()
        self._most_results = most_results
        self._results = 0

    @property
    def over(self) -> bool:
        return self.failed or self._results == self._most_results

    async def play(self, client: Client, new_seat: NewSeat, tokens: Iterable[str] | None) -> None:
        async with aclosing(play_seats(client, new_seat, tokens, self.report, self.bot_thread)) as results:
            async for result in results:
                click.echo(_line(result))
                self._results += 1
                if self._results == self._most_results:
                    return

    def report(self, error: ArbiterError) -> None:
        """Each failure is printed once, however often it is reported."""
        self.failed = True
        if error not in self._printed:
            self._printed.add(error)
            if error.__cause__:
                click.echo(escaped(traceback_of(error.__cause__)), err=True)
            click.echo(escaped(f"Error: {error}"), err=True)


def _line(result: SeatResult) -> str:
    if result.winner is None:
        outcome = "aborted" if result.aborted else "drew"
    else:
        outcome = "won" if result.won else "lost"
    line = f"match {result.match_id} seat {result.seat} {outcome}"
    for event in result.history:
        if type(event) is Departure and event.seat == result.seat:
            line += f" ({event.cause})"
    if result.commitment:
        line += f" commitment {result.commitment}"
    return f"{line} entropy {result.entropy}" if result.entropy else line
