"""Server tournaments on the wire. Messages are built from what is public, so no secret can reach one."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Final, TypeVar

from google.protobuf.json_format import ParseDict

from arbiter.core.refusal import General, Refusal
from arbiter.match.header import Seat, Setup
from arbiter.runtime.tournaments.ledger import load_result
from arbiter.runtime.tournaments.matches import fixture_of
from arbiter.runtime.tournaments.terms import Admission, Terms, load_entrants
from arbiter.store.tournaments import StoredFixture, StoredTournament, TournamentState
from arbiter.tournament.plan import DEFAULT_DECISION_MS, Entrant, Kind, Sprt, System
from arbiter.tournament.results import DRAW, VOID, Cause
from arbiter.v1 import match_pb2
from arbiter.v1 import tournament_service_pb2 as pb
from arbiter.wire.codecs import CODECS

T = TypeVar("T")

_STATES: Final = {s: pb.TournamentState.Value(f"TOURNAMENT_STATE_{s.name}") for s in TournamentState}
_SYSTEMS: Final = {system: pb.TournamentSystem.Value(f"TOURNAMENT_SYSTEM_{system.name}") for system in System}
_ADMISSIONS: Final = {kind: pb.Admission.Value(f"ADMISSION_{kind.name}") for kind in Admission}
_EXAMPLE_FIELDS: Final = ("match_key", "match_id", "seat", "detail")


def _read_enum(numbers: Mapping[T, int], number: int, field: str) -> T | None:
    for value, known in numbers.items():
        if known == number:
            return value
    if number:
        raise Refusal(General.INVALID_REQUEST, f"no {field} has the number {number}")
    return None


def read_state(number: int) -> TournamentState | None:
    return _read_enum(_STATES, number, "state")


def read_terms(request: pb.CreateTournamentRequest, chosen_seed: bytes) -> Terms:
    test = request.sprt
    return Terms(
        matches=request.matches,
        name=request.name,
        system=_read_enum(_SYSTEMS, request.system, "system") or System.ROUND_ROBIN,
        seats=request.seats or 2,
        rounds=request.rounds,
        sprt=Sprt(test.elo0, test.elo1, test.alpha or Sprt.alpha, test.beta or Sprt.beta)
        if request.HasField("sprt")
        else None,
        decision_ms=request.decision_ms or DEFAULT_DECISION_MS,
        matches_at_once=request.matches_at_once or 1,
        admission=_read_enum(_ADMISSIONS, request.admission, "admission") or Admission.PLAYERS,
        chosen_seed=chosen_seed.hex(),
    )


def read_entrant(message: pb.Entrant, own_player_id: str = "") -> Seat:
    player_id = message.player_id or ("" if message.house_bot else own_player_id)
    if bool(message.house_bot) == bool(player_id):
        raise Refusal(General.INVALID_REQUEST, "an entrant needs exactly one of house_bot and player_id")
    return Seat(message.name, message.house_bot, player_id)


def write_tournament(row: StoredTournament, setup: Setup, out: pb.Tournament) -> None:
    terms, codec = Terms.load(row.terms), CODECS[setup.game.name]
    out.id, out.name, out.revision = row.id, terms.name, row.revision
    out.state = _STATES[TournamentState(row.state)]
    codec.write_settings(setup.settings, getattr(out, codec.field), False)
    out.system, out.admission = _SYSTEMS[terms.system], _ADMISSIONS[terms.admission]
    out.matches, out.seats, out.rounds = terms.matches, terms.seats, terms.rounds
    out.decision_ms, out.matches_at_once = terms.decision_ms, terms.matches_at_once
    out.seed_chosen = bool(terms.chosen_seed)
    if terms.sprt:
        out.sprt.CopyFrom(pb.Sprt(**vars(terms.sprt)))
    for entrant in load_entrants(row.entrants):
        source = "house_bot" if entrant.kind is Kind.HOUSE else "player_id"
        out.entrants.add(name=entrant.name, **{source: entrant.source})
    if row.report:
        _write_report(json.loads(row.report), out.report)
    out.create_time.FromMilliseconds(row.created_ms)
    if row.ended_ms is not None:
        out.end_time.FromMilliseconds(row.ended_ms)


def _write_report(result: dict[str, Any], out: pb.TournamentReport) -> None:
    """The message has the names of the offline JSON. Only maps, nested lists and enums change shape."""
    for name, row in result.pop("cross_table").items():
        for opponent, tally in row.items():
            out.cross_table.add(name=name, opponent=opponent, **tally)
    for bouts in result.pop("rounds"):
        out.rounds.add(bouts=bouts)
    # ParseDict is slow, so it is left only the parts that stay small.
    for faults in result.pop("faults"):
        cause = f"FAULT_CAUSE_{Cause(faults['cause']).name}"
        examples = [{key: example[key] for key in _EXAMPLE_FIELDS} for example in faults["examples"]]
        out.faults.add(name=faults["name"], cause=cause, matches=faults["matches"], examples=examples)
    if test := result["sprt"]:
        test["finding"] = pb.SprtFinding.Value(f"SPRT_FINDING_{test['finding'].upper()}")
    ParseDict(result, out, ignore_unknown_fields=True)


def write_fixture(row: StoredFixture, entrants: Sequence[Entrant], out: pb.TournamentMatch) -> None:
    fixture = fixture_of(row)
    out.match_key = fixture.key
    out.names.extend(entrants[number].name for number in fixture.entrants)
    if row.result is None:
        out.match_id, out.state = row.match_id or "", match_pb2.MATCH_STATE_LIVE
        return
    out.match_id, results = load_result(row.result)
    [winner] = results.winners
    out.state = match_pb2.MATCH_STATE_ABORTED if winner == VOID else match_pb2.MATCH_STATE_FINISHED
    if winner not in (DRAW, VOID):
        out.winner = winner
