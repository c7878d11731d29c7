"""`arbiter replay --decision`."""

from bdb import BdbQuit

import click

from arbiter.bots import HOUSE_BOTS
from arbiter.core.game import AnyGame
from arbiter.core.refusal import Refusal
from arbiter.entrants.asking_again import answer_of
from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.references import read_bot
from arbiter.match.act import Act
from arbiter.match.inputs import Input, Leave, Timeout
from arbiter.match.record import Record
from arbiter.match.replay import Turn, turns
from arbiter.text.terminal import escaped
from arbiter.tournament.plan import Kind


def ask_again(record: Record, decision: int, seat: int | None, reference: str, warm_up: bool) -> None:
    """Prints what happened in the match, and the bot's answer. One that would forfeit is an error."""
    every, game = list(turns(record)), record.header.setup.game
    try:
        entrant = read_bot(reference, HOUSE_BOTS[game.name], kinds=[Kind.PYTHON])
    except Refusal as refusal:
        raise click.BadParameter(refusal.message, param_hint="--bot") from None
    turn = _pick(every, decision, seat)
    earlier = [one for one in every if warm_up and one.seat == turn.seat and one.decision < decision]
    then = _what_happened(record.inputs[turn.ended_by], turn.seat, game)
    click.echo(escaped(f"Decision {decision}, seat {turn.seat}. In the match, {then}"))
    try:
        action = answer_of(entrant, record, turn, earlier)
    except Misconduct as fault:
        raise click.ClickException(f"the bot would forfeit ({fault.cause}):\n{fault}") from None
    except BdbQuit:
        raise click.Abort from None
    click.echo(f"The bot plays {game.dump_action(action)}")


def _pick(every: list[Turn], decision: int, seat: int | None) -> Turn:
    owed = {turn.seat: turn for turn in every if turn.decision == decision}
    if not owed:
        known = f"decisions 1 to {every[-1].decision}" if every else "no decisions"
        raise click.BadParameter(f"the match had {known}", param_hint="--decision")
    if seat is not None and seat not in owed:
        seats = " and ".join(f"seat {owing}" for owing in sorted(owed))
        raise click.BadParameter(f"decision {decision} was for {seats}", param_hint="--seat")
    return owed[min(owed) if seat is None else seat]


def _what_happened(entry: Input, seat: int, game: AnyGame) -> str:
    match entry:
        case Act():
            return f"{'its stand-in' if entry.by_stand_in else 'it'} played {game.dump_action(entry.action)}"
        case Timeout() if seat in entry.seats:
            return "it ran out of time"
        case Leave() if entry.seat == seat:
            return f"it left ({entry.cause}){entry.note and f': {entry.note}'}"
    return "it gave no answer before the match ended"
