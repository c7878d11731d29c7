"""ModeService."""

from dataclasses import replace

import structlog

from arbiter.core.refusal import invalid_request
from arbiter.match.header import Seat, check_name
from arbiter.rpc.caller import Caller
from arbiter.rpc.services.terms import own_terms, setup_in
from arbiter.runtime.lobby.match_factory import MatchFactory
from arbiter.runtime.lobby.mode import DEFAULT_CLOCK, Mode
from arbiter.runtime.lobby.modes import Modes
from arbiter.v1 import mode_service_pb2 as pb
from arbiter.wire.codecs import CODECS, codec_of
from arbiter.wire.values import write_clock

log = structlog.get_logger()


def _message(mode: Mode, with_catalog: bool = False) -> pb.Mode:
    out = pb.Mode(
        name=mode.name,
        seat_count=mode.seat_count,
        wait_for_joins=mode.wait_for_joins,
        house_bot=mode.house_bot,
        house_bot_after_ms=mode.house_bot_after_ms,
        stand_in=mode.stand_in,
        rating_pool=mode.rating_pool,
        rated=mode.rated,
        owned_cards_only=mode.owned_cards_only,
        catalog_digest=mode.setup.catalog_digest if mode.own_catalog else "",
    )
    codec = CODECS[mode.setup.game.name]
    codec.write_settings(mode.setup.settings, getattr(out, codec.field), with_catalog and mode.own_catalog)
    write_clock(mode.clock, out)
    return out


class ModeService:
    descriptor = pb.DESCRIPTOR.services_by_name["ModeService"]

    def __init__(self, modes: Modes, factory: MatchFactory) -> None:
        self._modes = modes
        self._factory = factory

    async def set_mode(self, request: pb.SetModeRequest, caller: Caller) -> pb.SetModeResponse:
        mode = self._read(request.mode)
        self._factory.check(mode.setup, [Seat(house_bot=mode.house_bot)] * mode.seat_count, mode.stand_in)
        await self._modes.set(mode)
        log.info("mode set", mode=mode.name)
        return pb.SetModeResponse(mode=_message(mode))

    async def get_mode(self, request: pb.GetModeRequest, caller: Caller) -> pb.GetModeResponse:
        return pb.GetModeResponse(mode=_message(await self._modes.as_set(request.name), with_catalog=True))

    async def list_modes(self, request: pb.ListModesRequest, caller: Caller) -> pb.ListModesResponse:
        return pb.ListModesResponse(modes=map(_message, await self._modes.all_as_set()))

    async def delete_mode(self, request: pb.DeleteModeRequest, caller: Caller) -> pb.DeleteModeResponse:
        await self._modes.delete(request.name)
        log.info("mode deleted", mode=request.name)
        return pb.DeleteModeResponse()

    def _read(self, message: pb.Mode) -> Mode:
        if not check_name(message.name, "a mode's name"):
            raise invalid_request("a mode needs a name")
        codec, own_catalog = codec_of(message), bool(message.clash.catalog)
        if own_catalog:
            setup = self._modes.setups.of(codec.game.name, codec.read_settings(message.clash, None))
        elif message.catalog_digest:
            # A mode from ListModes, which would lose its cards if it were set again as it stands.
            raise invalid_request("the mode has a catalog_digest but no catalog; GetMode gives both")
        else:
            setup = setup_in(message, self._modes)
        terms, rated = own_terms(message, setup), message.rated or bool(message.rating_pool)
        return replace(
            terms,
            name=message.name,
            own_catalog=own_catalog,
            clock=terms.clock or (DEFAULT_CLOCK if rated or terms.stand_in else None),
            rated=rated,
            rating_pool=check_name(message.rating_pool, "rating_pool"),
            owned_cards_only=message.owned_cards_only,
        )
