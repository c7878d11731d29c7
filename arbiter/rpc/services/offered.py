"""The services that a server offers."""

from collections.abc import Callable

from arbiter.rpc.backend import Backend
from arbiter.rpc.dispatch import Service
from arbiter.rpc.services.bot import BotService
from arbiter.rpc.services.clash import ClashService
from arbiter.rpc.services.color_clash import ColorClashService
from arbiter.rpc.services.lobby import LobbyService
from arbiter.rpc.services.match import MatchService
from arbiter.rpc.services.player import PlayerService
from arbiter.rpc.services.tournament import TournamentService

SERVICES: list[Callable[[Backend], Service]] = [
    MatchService,
    BotService,
    LobbyService,
    PlayerService,
    ColorClashService,
    ClashService,
    TournamentService,
]
