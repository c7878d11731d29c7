"""Between the commands' words and TournamentService's messages."""

from typing import Any

import click
from google.protobuf.message import Message

from arbiter.bots import HOUSE_BOTS
from arbiter.core.credentials import is_id
from arbiter.entrants.references import numbered, split_name
from arbiter.games import GAMES
from arbiter.match.header import check_name
from arbiter.runtime.tournaments.terms import Terms
from arbiter.tournament.plan import Kind
from arbiter.tournament.report.outcome import RESULT_VERSION, Outcome
from arbiter.v1 import tournament_service_pb2 as pb
from arbiter.wire.codecs import CODECS, codec_of


def creation_fields(terms: Terms, game: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Those of a CreateTournamentRequest, but for the entrants and the seed."""
    if "catalog" in settings:
        raise click.UsageError("a server plays with its own cards, so leave out the catalog")
    codec = CODECS[game]
    written = getattr(pb.CreateTournamentRequest(), codec.field)
    codec.write_settings(GAMES[game].load_settings(settings), written, False)
    return {
        codec.field: written,
        "name": terms.name,
        "system": f"TOURNAMENT_SYSTEM_{terms.system.name}",
        "matches": terms.matches,
        "seats": terms.seats,
        "rounds": terms.rounds,
        "sprt": terms.sprt and vars(terms.sprt),
        "decision_ms": terms.decision_ms,
        "matches_at_once": terms.matches_at_once,
        "admission": f"ADMISSION_{terms.admission.name}",
    }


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
    return _word(pb.TournamentState.Name(tournament.state), "TOURNAMENT_STATE_")


def game_of(tournament: pb.Tournament) -> str:
    return codec_of(tournament).game.name


def outcome_of(tournament: pb.Tournament) -> Outcome:
    """As an offline run gives it, but that a server tells no seed, thinking time or output."""
    report = tournament.report
    kinds = {
        entrant.name: Kind.HOUSE if entrant.house_bot else Kind.REMOTE for entrant in tournament.entrants
    }
    cross_table: dict[str, dict[str, Any]] = {row.name: {} for row in report.standings}
    for cell in report.cross_table:
        cross_table[cell.name][cell.opponent] = {
            "wins": cell.wins,
            "draws": cell.draws,
            "losses": cell.losses,
        }
    finding = _word(pb.SprtFinding.Name(report.sprt.finding), "SPRT_FINDING_")
    test = _plain(tournament.sprt) | _plain(report.sprt) | {"finding": finding}
    result = {
        "format_version": RESULT_VERSION,
        "game": game_of(tournament),
        "system": _word(pb.TournamentSystem.Name(tournament.system), "TOURNAMENT_SYSTEM_"),
        "seats": tournament.seats,
        "seed": None,
        "matches": report.matches,
        "duplicate_matches": 0,
        "actions": report.actions,
        "verdict": report.verdict,
        "comparison": _plain(report.comparison),
        "sprt": test if report.HasField("sprt") else None,
        "standings": [
            {"rank": row.rank, "name": row.name, "kind": kinds[row.name]} | _plain(row)
            for row in report.standings
        ],
        "cross_table": cross_table,
        "rounds": [[_bout(bout) for bout in each.bouts] for each in report.rounds],
        "faults": [_faults(faults) for faults in report.faults],
    }
    return Outcome(result, {}, {})


def _bout(bout: pb.Bout) -> dict[str, Any]:
    return {"names": list(bout.names), "wins": list(bout.wins), "winner": bout.winner or None}


def _faults(faults: pb.EntrantFaults) -> dict[str, Any]:
    return {
        "name": faults.name,
        "cause": _word(pb.FaultCause.Name(faults.cause), "FAULT_CAUSE_"),
        "matches": faults.matches,
        "examples": [_plain(example) | {"output": "", "reproduce": None} for example in faults.examples],
    }


def _plain(message: Message) -> dict[str, Any]:
    """A flat message's fields, without the optional ones that are unset."""
    fields = message.DESCRIPTOR.fields
    return {
        f.name: getattr(message, f.name) for f in fields if not f.has_presence or message.HasField(f.name)
    }


def _word(enum_name: str, prefix: str) -> str:
    return enum_name.removeprefix(prefix).lower().replace("_", "-")
