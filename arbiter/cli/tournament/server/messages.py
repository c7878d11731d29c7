"""Between the commands' words and TournamentService's messages."""

from typing import Any

import click

from arbiter.bots import HOUSE_BOTS
from arbiter.core.credentials import is_id
from arbiter.entrants.references import numbered, split_name
from arbiter.games import GAMES
from arbiter.match.header import check_name
from arbiter.reports.tournament.named import NamedReport, with_names
from arbiter.tournament.hosted import Hosted
from arbiter.v1 import tournament_service_pb2 as pb
from arbiter.wire.codecs import CODECS, codec_of
from arbiter.wire.tournament import read_entrant, read_report, read_terms, write_terms


def creation_fields(hosted: Hosted, game: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Those of a CreateTournamentRequest, but for the entrants and the seed."""
    if "catalog" in settings:
        raise click.UsageError("a server plays with its own cards, so leave out the catalog")
    codec, request = CODECS[game], pb.CreateTournamentRequest()
    codec.write_settings(GAMES[game].load_settings(settings), getattr(request, codec.field), False)
    write_terms(hosted, request)
    return {codec.field: getattr(request, codec.field)} | {f.name: value for f, value in request.ListFields()}


def entrants_of(texts: tuple[str, ...]) -> list[pb.Entrant]:
    """From --bot. A house bot that comes up again gets a number, as it does offline."""
    house_bots = dict.fromkeys(bot for bots in HOUSE_BOTS.values() for bot in bots)
    entrants: list[pb.Entrant] = []
    for name, bot in (split_name(text.strip()) for text in texts):
        check_name(name, "a bot's name")
        if bot in house_bots:
            taken = [entrant.name for entrant in entrants]
            entrants.append(pb.Entrant(name=numbered(name or bot, taken), house_bot=bot))
        elif is_id(bot):
            entrants.append(pb.Entrant(name=name, player_id=bot))
        else:
            raise click.UsageError(
                f"{bot!r} is neither a house bot ({', '.join(house_bots)}) nor a player's id. A bot of your"
                " own enters with its player's key, and plays with `arbiter bot`."
            )
    return entrants


def state_of(tournament: pb.Tournament) -> str:
    return pb.TournamentState.Name(tournament.state).removeprefix("TOURNAMENT_STATE_").lower()


def game_of(tournament: pb.Tournament) -> str:
    return codec_of(tournament).game.name


def named_report(tournament: pb.Tournament) -> NamedReport:
    """As an offline run gives it, but that a server tells no seed, thinking time or output."""
    report = read_report(tournament)
    hosted = read_terms(tournament).with_entrants(map(read_entrant, tournament.entrants))
    data = with_names(report, hosted.plan, game_of(tournament)).data | {"verdict": tournament.report.verdict}
    state = "was cancelled" if tournament.state == pb.TOURNAMENT_STATE_CANCELLED else "is still running"
    notice = f"This tournament {state}, after {report.matches:,} of {report.expected_matches:,} matches."
    return NamedReport(data, title=hosted.name, notice="" if report.finished else notice)
