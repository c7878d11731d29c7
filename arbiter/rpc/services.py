"""The services that a server offers."""

from collections.abc import Callable

from arbiter.rpc.backend import Backend
from arbiter.rpc.bot_service import BotService
from arbiter.rpc.clash_service import ClashService
from arbiter.rpc.color_clash_service import ColorClashService
from arbiter.rpc.dispatch import Service
from arbiter.rpc.lobby_service import LobbyService
from arbiter.rpc.match_service import MatchService
from arbiter.rpc.player_service import PlayerService
from arbiter.rpc.tournament_service import TournamentService

SERVICES: list[Callable[[Backend], Service]] = [
    MatchService,
    BotService,
    LobbyService,
    PlayerService,
    ColorClashService,
    ClashService,
    TournamentService,
]
