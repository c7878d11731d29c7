"""Wires the services to a replica's parts, behind one gate and one dispatcher."""

from collections.abc import Mapping
from typing import Any

from arbiter.core import build
from arbiter.games import GAMES
from arbiter.games.clash import CLASH
from arbiter.reports.tournament.verdict import verdict_of
from arbiter.rpc.call_log import CallLog
from arbiter.rpc.dispatch import Dispatcher
from arbiter.rpc.gate import Gate
from arbiter.rpc.method import Service
from arbiter.rpc.services.bot import BotService
from arbiter.rpc.services.clash import ClashService
from arbiter.rpc.services.color_clash import ColorClashService
from arbiter.rpc.services.lobby import LobbyService
from arbiter.rpc.services.match import MatchService
from arbiter.rpc.services.mode import ModeService
from arbiter.rpc.services.player import PlayerService
from arbiter.rpc.services.rating import RatingService
from arbiter.rpc.services.tournament import TournamentService
from arbiter.server.replica import Replica
from arbiter.store.leaderboards import Leaderboards
from arbiter.store.signing_key import SigningKeyStore


class Api:
    def __init__(
        self,
        replica: Replica,
        house_settings: Mapping[str, Mapping[str, Any]],
        operator_keys: Mapping[str, str],
        guests: bool,
    ) -> None:
        self._replica = replica
        matches, factory, limits = replica.matches, replica.factory, replica.policy.limits
        modes = replica.modes
        self.set_house_settings(house_settings)
        self.gate = gate = Gate(replica.players, replica.seat_tokens, replica.accounts, replica.policy)
        gate.set_operator_keys(operator_keys)
        self.call_log = call_log = CallLog(replica.metrics)
        signing_key = SigningKeyStore(replica.database)
        services: list[Service] = [
            MatchService(
                matches, replica.results, factory, modes, replica.presence, replica.time, signing_key
            ),
            BotService(
                matches,
                replica.collections,
                gate,
                replica.signals,
                replica.presence,
                replica.time,
                call_log,
                limits,
            ),
            LobbyService(
                matches,
                factory,
                replica.seat_tokens,
                replica.quick_match,
                replica.invitations,
                replica.rematches,
                modes,
            ),
            ModeService(modes, factory),
            PlayerService(replica.players, replica.collections, replica.eraser, gate, limits, guests),
            RatingService(replica.ratings, Leaderboards(replica.database), replica.policy.private_matches),
            ColorClashService(),
            ClashService(modes, matches, replica.players, replica.collections, replica.workers),
            TournamentService(replica.tournaments, modes, verdict_of),
        ]
        self.dispatcher = Dispatcher(services, gate, call_log, replica.health, replica.metrics)

    def set_house_settings(self, plain: Mapping[str, Mapping[str, Any]]) -> None:
        """Sets each game's settings, such as the catalog, that new matches start from."""
        settings = {name: game.load_settings(plain.get(name, {})) for name, game in GAMES.items()}
        self.catalog_digest = self._replica.setups.of(CLASH.name, settings[CLASH.name]).catalog_digest
        self._replica.modes.house_settings = settings
        info = self._replica.metrics.info
        info.clear()
        info.labels(build.version(), str(build.is_compiled()).lower(), self.catalog_digest).set(1)

    def start(self) -> None:
        replica = self._replica
        replica.background.spawn(self.gate.run(replica.policy.poll_seconds, replica.database.shared))

    def close(self) -> None:
        """Refuses calls from now on, and so stops the clocks too."""
        self._replica.timekeeper.stop()
        self.gate.close()
