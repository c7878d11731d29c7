"""A match with no server, under the same referee."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from arbiter.bots import HOUSE_BOTS
from arbiter.core.errors import ArbiterError, refused
from arbiter.core.game import AnyBot
from arbiter.core.log import digest_of, log_of
from arbiter.core.randomness import SEED_BYTES, seed_from_text
from arbiter.core.refusal import General, Refusal
from arbiter.games import GAMES
from arbiter.match.act import Act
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
    seed: str = "",
    settings: Mapping[str, Any] | None = None,
) -> LocalMatch:
    """Plays one match in this thread, with a bot's class or a house bot's name for each seat.

    An illegal action is an ArbiterError with the reason that a server would give. Whatever a bot raises is
    passed on.
    """
    try:
        referee = Referee(_header(game, len(bots), seed, settings or {}))
    except Refusal as refusal:
        raise refused(refusal) from None
    players = [_house_bot(game, bot) if isinstance(bot, str) else bot() for bot in bots]
    while referee.result is None:
        seat = referee.to_act[0]
        act = Act(seat, referee.decision, players[seat].act(referee.bot_view(seat)))
        try:
            referee.check(act)
        except Refusal as refusal:
            raise refused(refusal, f"seat {seat}, decision {act.decision}: the action is illegal: ") from None
        referee.apply(act)
    log = tuple(log_of(referee.events))
    return LocalMatch(winner=referee.result.winner, log=log, digest=digest_of(log))


def _header(name: str, seats: int, seed: str, settings: Mapping[str, Any]) -> Header:
    if name not in GAMES:
        raise Refusal(General.INVALID_SETTINGS, f"the games are {' and '.join(GAMES)}, not {name!r}")
    setup = Setup(GAMES[name], GAMES[name].load_settings(settings))
    chosen = seed_from_text(seed) if seed else b""
    return Header("local", setup, (Seat(),) * seats, os.urandom(SEED_BYTES), chosen)


def _house_bot(game: str, name: str) -> AnyBot:
    if name not in HOUSE_BOTS[game]:
        message = f"the house bots are {', '.join(HOUSE_BOTS[game])}, not {name!r}"
        raise ArbiterError("INVALID_ARGUMENT", "UNKNOWN_HOUSE_BOT", message)
    return HOUSE_BOTS[game][name].make()
