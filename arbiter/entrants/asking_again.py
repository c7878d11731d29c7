"""Puts one decision of a finished match to a bot, in this process."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from arbiter.bots import HOUSE_BOTS
from arbiter.core.game import View
from arbiter.core.refusal import Refusal
from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.python.loaded_bot import LoadedBot, generator_seed
from arbiter.match.act import Act
from arbiter.match.record import Record
from arbiter.match.referee import Referee
from arbiter.match.replay import Turn
from arbiter.tournament.plan import Entrant, Kind


def answer_of(entrant: Entrant, record: Record, turn: Turn, earlier: Sequence[Turn]) -> Any:
    """The bot's legal action, or Misconduct. It first gets the `earlier` turns, with no breakpoints."""
    referee = Referee(record.header)

    def view_at(turn: Turn) -> View:
        referee.play(record.inputs[len(referee.inputs) : turn.ended_by])
        return referee.bot_view(turn.seat)

    act = _start(entrant, referee, turn.seat)
    debugger, sys.breakpointhook = sys.breakpointhook, lambda *_, **__: None
    for one in earlier:
        with suppress(Refusal):
            act(view_at(one))
    sys.breakpointhook = debugger
    try:
        action = act(view_at(turn))
        referee.check(Act(turn.seat, turn.decision, action, by_stand_in=turn.seat in referee.stood_in))
    except Refusal as refusal:
        raise Misconduct.of(refusal) from None
    return action


def _start(entrant: Entrant, referee: Referee, seat: int) -> Callable[[View], Any]:
    game = referee.header.setup.game
    if entrant.kind is Kind.HOUSE:
        return HOUSE_BOTS[game.name][entrant.source].make().act
    bot = LoadedBot(game, entrant.source, None)
    bot.begin_match(generator_seed(referee, seat))
    return bot.act
