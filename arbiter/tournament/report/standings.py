"""What the results so far come to: standings, the cross-table and the bracket."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import permutations

from arbiter.tournament.pairing import Pairing
from arbiter.tournament.plan import System
from arbiter.tournament.report.ratings import DealScores, Estimate, Ratings, Sample
from arbiter.tournament.results import VOID, Cause, Thinking
from arbiter.tournament.schedule import Schedule, advancing
from arbiter.tournament.sequential import SequentialTest
from arbiter.tournament.swiss import SwissScore, swiss_scores


@dataclass
class Tally:
    wins: int = 0
    draws: int = 0
    losses: int = 0

    @property
    def matches(self) -> int:
        return self.wins + self.draws + self.losses


@dataclass
class Standing(Tally):
    # Its place in the plan's entrants.
    entrant: int = 0
    name: str = ""
    rating: Estimate = field(default_factory=lambda: Estimate(0, 0))
    # Its matches that were aborted, or that no seat could play.
    unrated: int = 0
    faults: Counter[Cause] = field(default_factory=Counter)
    thinking: Thinking = field(default_factory=Thinking)
    swiss: SwissScore | None = None
    # In elimination.
    rounds_survived: int = 0
    # Its row of the cross-table, by opponent. In a larger pairing a loss is a match that this opponent won.
    against: dict[int, Tally] = field(default_factory=dict)

    @property
    def merit(self) -> tuple[float, ...]:
        """What it is ranked by. The rating is rounded, so that equal results tie on every machine."""
        return (*(self.swiss or ()), self.rounds_survived, bool(self.matches), round(self.rating.elo, 4))


@dataclass(frozen=True)
class Bout:
    """A place in a round of Swiss or elimination. One entrant alone has a bye."""

    entrants: tuple[int, ...]
    wins: tuple[int, ...]
    # None until it is over, and for a level Swiss pairing or an unplayable one.
    winner: int | None


@dataclass(frozen=True)
class TournamentSummary:
    matches: int
    actions: int
    finished: bool
    # Best first: by points and tie-breaks in Swiss, by the round reached in elimination, else by rating.
    standings: list[Standing]
    # Empty unless the system has rounds.
    rounds: list[list[Bout]]
    # The two entrants that the verdict is about, and how far the first is above the second.
    compared: tuple[Standing, Standing]
    lead: Estimate
    # The same with the luck of the cards taken out, if the plan asks for it.
    lead_without_luck: Estimate | None
    test: SequentialTest | None


def summarize(schedule: Schedule, anchor: int | None = None) -> TournamentSummary:
    """With an `anchor`, each rating is the lead over that entrant."""
    plan = schedule.plan
    ratings = rate(schedule)
    rating = ratings.rating if anchor is None else partial(ratings.lead, other=anchor)
    rows = [
        Standing(entrant=number, name=entrant.name, rating=rating(number))
        for number, entrant in enumerate(plan.entrants)
    ]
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
    standings = sorted(rows, key=lambda row: row.merit, reverse=True)

    # The first bot named is the one on trial, except in a system that exists to find a winner.
    first = standings[0] if in_rounds else rows[0]
    second = next(row for row in standings if row is not first)
    return TournamentSummary(
        matches=schedule.played,
        actions=sum(pairing.actions for pairing in schedule.pairings),
        finished=schedule.finished,
        standings=standings,
        rounds=rounds,
        compared=(first, second),
        lead=ratings.lead(first.entrant, second.entrant),
        lead_without_luck=(
            rate(schedule, without_luck=True).lead(first.entrant, second.entrant) if plan.luck else None
        ),
        test=schedule.pairings[0].test,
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
    for (entrant, cause), count in pairing.fault_counts.items():
        rows[entrant].faults[cause] += count


def _bout(slot: Pairing | int, system: System) -> Bout:
    if isinstance(slot, int):
        return Bout((slot,), (0,), slot)
    winner = advancing(slot) if system is System.ELIMINATION else slot.leader
    decided = slot.finished and not slot.unplayable
    return Bout(slot.entrants, tuple(slot.wins.values()), winner if decided else None)
