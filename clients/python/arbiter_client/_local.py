"""A match with no server, under the same referee."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from arbiter.bots import house_bot
from arbiter.bots.answers import action_of
from arbiter.bots.loop import SeatedBot, play_on
from arbiter.core.errors import refused
from arbiter.core.game import AnyBot, AnyGame
from arbiter.core.log import digest_of, log_of
from arbiter.core.randomness import SEED_BYTES, seed_from_text
from arbiter.core.refusal import General, Refusal, invalid_request
from arbiter.games import GAMES
from arbiter.match.header import Header, Seat, Setup
from arbiter.match.referee import Referee


@dataclass(frozen=True, kw_only=True)
class LocalMatch:
    # None for a draw.
    winner: int | None
    # The canonical log and its digest, as a record of the same match has them.
    log: tuple[str, ...] = field(repr=False)
    digest: str


def play_locally(
    game: str,
    bots: Sequence[Callable[[], AnyBot] | str],
    *,
    seed: str | int = "",
    deal: str = "",
    settings: Mapping[str, Any] | None = None,
) -> LocalMatch:
    """Plays one match in this thread, with a bot's class or a house bot's name for each seat.

    `seed` is any text or whole number. In its place, `deal` names a recorded deal by the 64 hex digits of
    the record's `chosenSeed`. An illegal action is an ArbiterError with the reason that a server would give.
    Whatever a bot raises is passed on.
    """
    try:
        referee = Referee(_header(game, len(bots), chosen_seed_of(seed, deal), settings or {}))
    except Refusal as refusal:
        raise refused(refusal) from None
    try:
        play_on(referee, [_seat(GAMES[game], bot) for bot in bots])
    except Refusal as refusal:
        where = f"seat {referee.to_act[0]}, decision {referee.decision}"
        raise refused(refusal, f"{where}: the action is illegal: ") from None
    assert referee.result is not None
    log = tuple(log_of(referee.events))
    return LocalMatch(winner=referee.result.winner, log=log, digest=digest_of(log))


def chosen_seed_of(seed: str | int | None, deal: str) -> bytes:
    text = "" if seed is None else str(seed)
    if not deal:
        return seed_from_text(text) if text else b""
    if text:
        raise invalid_request("give a seed or a deal, not both")
    if not (isinstance(deal, str) and re.fullmatch("[0-9a-fA-F]{64}", deal)):
        raise invalid_request("a deal is 64 hex digits, such as a record's chosenSeed")
    return bytes.fromhex(deal)


def new_bot(game: str, bot: Callable[[], AnyBot] | str) -> AnyBot:
    """From a bot's class or a house bot's name."""
    if isinstance(bot, str):
        return house_bot(game, bot)
    if not callable(bot):
        advice = "give a house bot's name, a bot's class, or a function such as lambda: Bot(depth=3)"
        raise refused(invalid_request(f"each match makes its own bots, so {advice}"))
    return bot()


def _header(name: str, seats: int, chosen_seed: bytes, settings: Mapping[str, Any]) -> Header:
    if name not in GAMES:
        raise Refusal(General.INVALID_SETTINGS, f"the games are {' and '.join(GAMES)}, not {name!r}")
    setup = Setup(GAMES[name], GAMES[name].load_settings(settings))
    return Header("local", setup, (Seat(),) * seats, os.urandom(SEED_BYTES), chosen_seed)


def _seat(game: AnyGame, bot: Callable[[], AnyBot] | str) -> SeatedBot:
    act = new_bot(game.name, bot).act
    return SeatedBot(lambda view: action_of(act(view), view, game))
