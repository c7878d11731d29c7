"""The terms that a request asks for: its own, or those of a mode."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, Final

from arbiter.core.refusal import Refusal
from arbiter.match.header import Setup
from arbiter.runtime.lobby.mode import DEFAULT_CLOCK, Mode
from arbiter.runtime.lobby.modes import Modes
from arbiter.runtime.reasons import Access
from arbiter.v1.lobby_service_pb2 import QuickMatchRequest
from arbiter.v1.tournament_service_pb2 import CreateTournamentRequest
from arbiter.wire.codecs import CODECS, codec_of
from arbiter.wire.values import read_clock

# The fields of a Mode that a request's field of the same name sets as it stands, if the request has one.
_PLAIN_TERMS: Final = ("seat_count", "house_bot", "house_bot_after_ms", "stand_in", "rated")


def setup_in(request: Any, modes: Modes) -> Setup:
    """The game and settings in a request's `game` oneof, with the server's catalog."""
    codec = codec_of(request)
    house = modes.house_settings[codec.game.name]
    return modes.setups.of(codec.game.name, codec.read_settings(getattr(request, codec.field), house))


def own_terms(request: Any, setup: Setup) -> Mode:
    stated = _plain_terms_in(request)
    if hasattr(request, "seats"):
        stated["seat_count"] = len(request.seats)
    return Mode("", setup, clock=read_clock(request), wait_for_joins=request.wait_for_joins, **stated)


async def terms_of(request: Any, modes: Modes) -> Mode:
    """For a match that one caller creates, which may add joins to a mode's terms."""
    if not request.mode:
        return own_terms(request, setup_in(request, modes))
    mode = await _named_mode(request, modes)
    return replace(mode, wait_for_joins=True) if request.wait_for_joins else mode


async def quick_terms_of(request: QuickMatchRequest, modes: Modes) -> Mode:
    """Rated play is on the server's terms, or two accounts could pick a queue that nobody else is in."""
    if request.mode:
        return await _named_mode(request, modes)
    own = own_terms(request, setup_in(request, modes))
    if not own.rated:
        return own
    built_in = await modes.get(own.setup.game.name)
    if not _difference(request, built_in):
        return built_in
    for mode in await modes.all_as_set():
        # Unless it names the mode, a caller expects the server's cards, and a default for all it left out.
        if not mode.own_catalog and (mode.seat_count, mode.clock) == (
            own.seat_count,
            own.clock or DEFAULT_CLOCK,
        ):
            with suppress(Refusal):
                mode = modes.with_house_cards(mode)
                if mode.setup.digest == own.setup.digest and not _difference(request, mode):
                    return mode
    raise Refusal(
        Access.TERMS_NOT_OFFERED,
        f"no rated mode has these terms, and the mode {built_in.name} differs in"
        f" {_difference(request, built_in)}; name one of ListModes, or play unrated",
    )


async def tournament_terms_of(request: CreateTournamentRequest, modes: Modes) -> Mode:
    if not request.mode:
        return Mode("", setup_in(request, modes), seat_count=request.seats or 2)
    mode = await _named_mode(request, modes)
    if request.seats not in (0, mode.seat_count):
        raise _differs(mode, "seats")
    if mode.clock and request.decision_ms not in (0, mode.clock.decision_ms):
        raise _differs(mode, "decision_ms")
    return mode


async def _named_mode(request: Any, modes: Modes) -> Mode:
    mode = await modes.get(request.mode)
    if term := _difference(request, mode):
        raise _differs(mode, term)
    return mode


def _differs(mode: Mode, term: str) -> Refusal:
    return Refusal(Access.TERMS_NOT_OFFERED, f"the mode {mode.name} differs in {term}, so leave that out")


def _plain_terms_in(request: Any) -> dict[str, Any]:
    return {term: value for term in _PLAIN_TERMS if (value := getattr(request, term, None))}


def _difference(request: Any, mode: Mode) -> str:
    """The first field that the request sets to something other than the mode has."""
    codec, settings = CODECS[mode.setup.game.name], mode.setup.settings
    if game := request.WhichOneof("game"):
        stated = getattr(request, game)
        if game != codec.field or (stated.ByteSize() and codec.read_settings(stated, settings) != settings):
            return f"its game or settings ({game})"
    if hasattr(request, "clock") and read_clock(request) not in (None, mode.clock):
        return "clock"
    return next(
        (term for term, value in _plain_terms_in(request).items() if value != getattr(mode, term)), ""
    )
