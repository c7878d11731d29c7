"""Computes the report from a schedule's pairings and results."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from itertools import pairwise, permutations
from math import ceil
from typing import TypeAlias

from arbiter.tournament.fault_tally import FAULT_EXAMPLES, MAX_KINDS
from arbiter.tournament.pairing import Pairing
from arbiter.tournament.plan import MAX_MATCHES, System
from arbiter.tournament.ratings import DealScores, Ratings, Sample
from arbiter.tournament.report import (
    Bout,
    EntrantFaults,
    Estimate,
    FaultExample,
    FaultKind,
    Report,
    SprtReport,
    Standing,
    Tally,
)
from arbiter.tournament.results import VOID, Cause
from arbiter.tournament.schedule import Schedule, advancing
from arbiter.tournament.sequential import SequentialTest
from arbiter.tournament.swiss import swiss_scores

# Gives the rows their ranks, and returns them best first.
Ranking: TypeAlias = Callable[[Schedule, list[Standing]], list[Standing]]


def rank_by_merit(schedule: Schedule, rows: list[Standing]) -> list[Standing]:
    """An entrant with no rated match, or that was not there to start any of its matches, has no place."""
    absences: Counter[int] = Counter()
    for pairing in schedule.pairings:
        for (entrant, cause), count in pairing.fault_counts.items():
            absences[entrant] += count if cause in (Cause.NO_START, Cause.WITHDRAWN) else 0
    placed = [row for row in rows if row.matches and absences[row.entrant] < row.matches + row.unrated]
    merits = sorted((row.merit for row in placed), reverse=True)
    for row in placed:
        row.rank = 1 + merits.index(row.merit)
    return sorted(rows, key=lambda row: (row.rank is not None, row.merit), reverse=True)


def report_of(schedule: Schedule, anchor: int | None = None, rank: Ranking = rank_by_merit) -> Report:
    """With an `anchor`, each rating is the lead over that entrant."""
    plan = schedule.plan
    ratings = rate(schedule)
    rating = ratings.rating if anchor is None else partial(ratings.lead, other=anchor)
    rows = [Standing(entrant=entrant, rating=rating(entrant)) for entrant in range(len(plan.entrants))]
    for pairing in schedule.pairings:
        _enter(pairing, rows)
    in_rounds = plan.system in (System.SWISS, System.ELIMINATION)
    rounds = [[_bout(slot, plan.system) for slot in slots] for slots in schedule.rounds if in_rounds]

    if plan.system is System.SWISS:
        for row, score in zip(rows, swiss_scores(plan, schedule.pairings, schedule.byes), strict=True):
            row.swiss = score
    elif plan.system is System.ELIMINATION:
        for number, bouts in enumerate(rounds):
            for bout in bouts:
                for entrant in bout.entrants:
                    rows[entrant].rounds_survived = number + (entrant == bout.winner)
    standings = rank(schedule, rows)

    for upper, lower in pairwise(row for row in standings if row.rank):
        lead = ratings.lead(upper.entrant, lower.entrant)
        if lead.low <= 0 <= lead.high:
            upper.too_close, upper.more_matches = True, _more_matches(lead, plan.matches)
    # The first bot named is the one on trial, except in a system that exists to find a winner.
    first = standings[0].entrant if in_rounds else 0
    compared = first, next(row.entrant for row in standings if row.entrant != first)
    test = schedule.pairings[0].test
    return Report(
        matches=schedule.played,
        expected_matches=schedule.expected,
        duplicate_matches=sum(pairing.played for pairing in schedule.pairings if pairing.fixtures.duplicate),
        actions=sum(pairing.actions for pairing in schedule.pairings),
        finished=schedule.finished,
        standings=standings,
        winners=_winners(plan.system, standings, rounds) if schedule.finished else [],
        rounds=rounds,
        faults=_faults(schedule, standings),
        compared=compared,
        lead=ratings.lead(*compared),
        lead_without_luck=rate(schedule, without_luck=True).lead(*compared) if plan.luck else None,
        sprt=_test(test) if test else None,
    )


def rate(schedule: Schedule, without_luck: bool = False) -> Ratings:
    series = [
        DealScores(
            pairing.entrants, pairing.rotations_without_luck() if without_luck else pairing.rotations()
        )
        for pairing in schedule.pairings
    ]
    samples = [
        Sample(entrants, scores, times)
        for entrants, rotations in series
        for scores, times in sorted(Counter(rotations).items())
        if any(scores)
    ]
    return Ratings(len(schedule.plan.entrants), samples, series if schedule.plan.same_deals else ())


def _more_matches(lead: Estimate, played: int) -> int | None:
    """A margin shrinks with the square root of the matches, and these bring it down to the lead."""
    if played * lead.margin**2 >= MAX_MATCHES * lead.elo**2:
        return None
    more = ceil(played * ((lead.margin / lead.elo) ** 2 - 1))
    return max(1, int(float(f"{more:.2g}")))


def _enter(pairing: Pairing, rows: list[Standing]) -> None:
    decided = sum(pairing.wins.values())
    for entrant, wins in pairing.wins.items():
        row = rows[entrant]
        row.wins += wins
        row.draws += pairing.draws
        row.losses += decided - wins
        row.unrated += pairing.winners.count(VOID)
        row.thinking = row.thinking.plus(pairing.thinking[entrant])
    for entrant, opponent in permutations(pairing.entrants, 2):
        cell = rows[entrant].against.setdefault(opponent, Tally())
        cell.wins += pairing.wins[entrant]
        cell.draws += pairing.draws
        cell.losses += pairing.wins[opponent]
    for (entrant, _), count in pairing.fault_counts.items():
        rows[entrant].forfeits += count


def _bout(slot: Pairing | int, system: System) -> Bout:
    if isinstance(slot, int):
        return Bout((slot,), (0,), slot)
    winner = advancing(slot) if system is System.ELIMINATION else slot.leader
    decided = slot.finished and not slot.unplayable
    return Bout(slot.entrants, tuple(slot.wins.values()), winner if decided else None)


def _test(test: SequentialTest) -> SprtReport:
    llr, low, high = (round(figure, 3) + 0.0 for figure in (test.ratio, test.lower, test.upper))
    return SprtReport(llr, low, high, test.finding)


def _winners(system: System, standings: list[Standing], rounds: list[list[Bout]]) -> list[int]:
    first = standings[0]
    if system is System.GAUNTLET or first.rank is None or not first.matches:
        return []
    if system is System.ELIMINATION:
        return [first.entrant] if first.entrant == rounds[-1][0].winner else []
    return [row.entrant for row in standings if row.rank and row.merit == first.merit]


def _faults(schedule: Schedule, standings: list[Standing]) -> list[EntrantFaults]:
    counts: defaultdict[tuple[int, Cause], Counter[str]] = defaultdict(Counter)
    kept: defaultdict[tuple[int, Cause], list[tuple[str, FaultExample]]] = defaultdict(list)
    for pairing in schedule.pairings:
        for key, kinds in pairing.tally.kinds.items():
            counts[key].update(kinds)
        for fault in pairing.faults:
            fixture, match_id = pairing.fixtures.at(fault.match), pairing.match_ids[fault.match]
            seat = fixture.entrants.index(fault.entrant)
            example = FaultExample(fixture.key, seat, fault.detail, fault.output, match_id)
            kept[fault.entrant, fault.cause].append((fault.public, example))
    keys = [(row.entrant, cause) for row in standings for cause in Cause if (row.entrant, cause) in counts]
    return [_entrant_faults(*key, counts[key], kept[key]) for key in keys]


def _entrant_faults(
    entrant: int, cause: Cause, counts: Counter[str], kept: list[tuple[str, FaultExample]]
) -> EntrantFaults:
    # One withdrawal is just like the next.
    examples = [example for _, example in kept[: 1 if cause is Cause.WITHDRAWN else FAULT_EXAMPLES]]
    firsts = dict(reversed(kept))
    kinds = [
        FaultKind(kind, count, firsts[kind])
        for kind, count in counts.most_common()
        if kind and kind in firsts
    ]
    return EntrantFaults(entrant, cause, counts.total(), examples, kinds[:MAX_KINDS])
