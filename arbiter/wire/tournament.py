"""A server tournament's terms and report, to and from protobuf. The messages name their entrants."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, TypeAlias, TypeVar

from arbiter.core.refusal import invalid_request
from arbiter.tournament.hosted import Admission, Hosted
from arbiter.tournament.plan import DEFAULT_DECISION_MS, Entrant, Kind, Plan, Sprt, System
from arbiter.tournament.report import (
    Bout,
    EntrantFaults,
    Estimate,
    FaultExample,
    Report,
    SprtReport,
    Standing,
    Tally,
)
from arbiter.tournament.results import Cause
from arbiter.tournament.sequential import Finding
from arbiter.tournament.swiss import SwissScore
from arbiter.v1 import tournament_service_pb2 as pb

E = TypeVar("E", bound=StrEnum)
# The terms have the same fields in both.
_WithTerms: TypeAlias = pb.CreateTournamentRequest | pb.Tournament


def write_enum(enum: Any, value: StrEnum) -> Any:
    """The number in a protobuf enum whose names are its prefix and the value's words."""
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    return enum.Value(prefix + value.upper().replace("-", "_"))


def read_enum(enum: Any, kind: type[E], number: int, field: str) -> E:
    if not number or number not in enum.values():
        raise invalid_request(f"no {field} has the number {number}")
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    return kind(enum.Name(number).removeprefix(prefix).lower().replace("_", "-"))


def write_terms(hosted: Hosted, out: _WithTerms) -> None:
    """All but the game, the seed and the entrants."""
    plan = hosted.plan
    out.name, out.matches_at_once = hosted.name, hosted.matches_at_once
    out.mode = hosted.mode
    out.admission = write_enum(pb.Admission, hosted.admission)
    out.system = write_enum(pb.TournamentSystem, plan.system)
    out.matches, out.seats, out.rounds = plan.matches, plan.seats, plan.rounds
    out.decision_ms = plan.decision_ms
    if plan.sprt:
        out.sprt.CopyFrom(pb.Sprt(**vars(plan.sprt)))


def read_terms(message: _WithTerms, chosen_seed: bytes = b"") -> Hosted:
    """With no entrants."""
    test, system = message.sprt, message.system or pb.TOURNAMENT_SYSTEM_ROUND_ROBIN
    plan = Plan(
        entrants=(),
        enrolling=True,
        matches=message.matches,
        system=read_enum(pb.TournamentSystem, System, system, "system"),
        seats=message.seats or 2,
        rounds=message.rounds,
        # Anyone may read a record, and so learn a deal that has been played.
        duplicate=False,
        decision_ms=message.decision_ms or DEFAULT_DECISION_MS,
        sprt=Sprt(test.elo0, test.elo1, test.alpha or Sprt.alpha, test.beta or Sprt.beta)
        if message.HasField("sprt")
        else None,
    )
    admission = read_enum(pb.Admission, Admission, message.admission or pb.ADMISSION_PLAYERS, "admission")
    return Hosted(
        plan, message.name, message.matches_at_once or 1, admission, chosen_seed.hex(), message.mode
    )


def write_entrant(entrant: Entrant, out: pb.Entrant) -> None:
    out.name = entrant.name
    setattr(out, "house_bot" if entrant.kind is Kind.HOUSE else "player_id", entrant.source)


def read_entrant(message: pb.Entrant) -> Entrant:
    kind = Kind.HOUSE if message.house_bot else Kind.REMOTE
    return Entrant(message.name, kind, message.house_bot or message.player_id)


def write_report(report: Report, names: Sequence[str], out: pb.TournamentReport) -> None:
    """All but the verdict."""
    out.matches, out.expected_matches, out.actions = report.matches, report.expected_matches, report.actions
    out.winners.extend(names[entrant] for entrant in report.winners)
    out.comparison.name, out.comparison.opponent = (names[entrant] for entrant in report.compared)
    out.comparison.elo, out.comparison.elo_low, out.comparison.elo_high = report.lead.rounded()
    if test := report.sprt:
        out.sprt.llr, out.sprt.llr_low, out.sprt.llr_high = test.llr, test.llr_low, test.llr_high
        out.sprt.finding = write_enum(pb.SprtFinding, test.finding)
    for row in report.standings:
        name = names[row.entrant]
        standing = out.standings.add(name=name, **(row.swiss._asdict() if row.swiss else {}))
        standing.wins, standing.draws, standing.losses = row.wins, row.draws, row.losses
        standing.matches, standing.forfeits, standing.unrated = row.matches, row.forfeits, row.unrated
        standing.too_close, standing.more_matches = row.too_close, row.more_matches or 0
        if row.rank:
            standing.rank = row.rank
            standing.rating, standing.rating_low, standing.rating_high = row.rating.rounded()
        for opponent, tally in sorted(row.against.items()):
            out.cross_table.add(name=name, opponent=names[opponent], **vars(tally))
    for bouts in report.rounds:
        written = out.rounds.add().bouts
        for bout in bouts:
            winner = "" if bout.winner is None else names[bout.winner]
            written.add(names=[names[entrant] for entrant in bout.entrants], wins=bout.wins, winner=winner)
    for faults in report.faults:
        cause = write_enum(pb.FaultCause, faults.cause)
        examples = out.faults.add(name=names[faults.entrant], cause=cause, matches=faults.matches).examples
        for one in faults.examples:
            examples.add(match_key=one.match_key, match_id=one.match_id, seat=one.seat, detail=one.detail)


def read_report(tournament: pb.Tournament) -> Report:
    message, lead, test = tournament.report, tournament.report.comparison, tournament.report.sprt
    numbers = {entrant.name: number for number, entrant in enumerate(tournament.entrants)}
    rows = {row.name: _read_standing(row, numbers[row.name]) for row in message.standings}
    for cell in message.cross_table:
        tally = Tally(wins=cell.wins, draws=cell.draws, losses=cell.losses)
        rows[cell.name].against[numbers[cell.opponent]] = tally
    return Report(
        matches=message.matches,
        expected_matches=message.expected_matches,
        actions=message.actions,
        finished=tournament.state == pb.TOURNAMENT_STATE_FINISHED,
        standings=list(rows.values()),
        winners=[numbers[name] for name in message.winners],
        rounds=[[_read_bout(bout, numbers) for bout in each.bouts] for each in message.rounds],
        faults=[_read_faults(faults, numbers[faults.name]) for faults in message.faults],
        compared=(numbers[lead.name], numbers[lead.opponent]),
        lead=Estimate(lead.elo, lead.elo_low, lead.elo_high),
        sprt=_read_test(test) if message.HasField("sprt") else None,
    )


def _read_standing(row: pb.Standing, entrant: int) -> Standing:
    return Standing(
        entrant=entrant,
        rank=row.rank or None,
        rating=Estimate(row.rating, row.rating_low, row.rating_high),
        wins=row.wins,
        draws=row.draws,
        losses=row.losses,
        forfeits=row.forfeits,
        unrated=row.unrated,
        too_close=row.too_close,
        more_matches=row.more_matches or None,
        swiss=SwissScore(row.points, row.buchholz, row.sonneborn_berger) if row.HasField("points") else None,
    )


def _read_bout(bout: pb.Bout, numbers: dict[str, int]) -> Bout:
    return Bout(tuple(numbers[name] for name in bout.names), tuple(bout.wins), numbers.get(bout.winner))


def _read_faults(faults: pb.EntrantFaults, entrant: int) -> EntrantFaults:
    examples = [FaultExample(e.match_key, e.seat, e.detail, match_id=e.match_id) for e in faults.examples]
    cause = read_enum(pb.FaultCause, Cause, faults.cause, "cause")
    return EntrantFaults(entrant, cause, faults.matches, examples)


def _read_test(test: pb.SprtReport) -> SprtReport:
    finding = read_enum(pb.SprtFinding, Finding, test.finding, "finding")
    return SprtReport(test.llr, test.llr_low, test.llr_high, finding)
