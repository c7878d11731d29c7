"""What the results so far come to: standings, the cross-table, the bracket and a verdict."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import permutations

from arbiter.tournament.pairing import Pairing
from arbiter.tournament.plan import System
from arbiter.tournament.report.ratings import DealScores, Estimate, Ratings, Sample
from arbiter.tournament.results import VOID, Cause, Thinking
from arbiter.tournament.schedule import Schedule, advancing
from arbiter.tournament.sequential import Finding, SequentialTest, expected_score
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
    # Best first: by points and tie-breaks in Swiss, by the round reached in elimination, else by rating.
    standings: list[Standing]
    # Empty unless the system has rounds.
    rounds: list[list[Bout]]
    # The two entrants that the verdict is about, and how far the first is above the second.
    compared: tuple[int, int]
    lead: Estimate
    # The same with the luck of the cards taken out, if the plan asks for it.
    lead_without_luck: Estimate | None
    test: SequentialTest | None
    # A new sentence that names an entrant must fit `renaming.py`, or deleting a player will miss it.
    verdict: str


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
    lead = ratings.lead(first.entrant, second.entrant)
    test = schedule.pairings[0].test
    sentences = [_comparison(first, second, lead, alone=len(rows) == 2)]
    if schedule.played and not any(row.matches for row in rows):
        sentences = ["No match could be rated, so there is no winner."]
    elif in_rounds and schedule.finished:
        sentences.insert(0, _winner(standings, rounds[-1][0]))
    sentences += [_forfeits(row) for row in (first, second) if row.faults]
    sentences.append(_why_first(first, second, lead))
    if test:
        sentences.append(_finding(test, first.name, schedule))
    without_luck = None
    if plan.luck:
        without_luck = rate(schedule, without_luck=True).lead(first.entrant, second.entrant)
        if first.matches and second.matches:
            sentences.append(
                f"With the luck of the cards taken out: {_lead(first, second, without_luck, len(rows) == 2)}"
            )
    return TournamentSummary(
        matches=schedule.played,
        actions=sum(pairing.actions for pairing in schedule.pairings),
        standings=standings,
        rounds=rounds,
        compared=(first.entrant, second.entrant),
        lead=lead,
        lead_without_luck=without_luck,
        test=test,
        verdict=" ".join(filter(None, sentences)),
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


def _winner(standings: list[Standing], last: Bout) -> str:
    """Of a finished Swiss or elimination tournament, in which `last` is the final."""
    first = standings[0]
    if not first.matches or not (first.swiss or last.winner is not None):
        return "The tournament has no winner, since its leaders could not play."
    *others, final = [row.name for row in standings if row.merit == first.merit]
    if others:
        return f"{', '.join(others)} and {final} are tied for first place."
    if not first.swiss and len(set(last.wins)) == 1:
        return f"{first.name} wins the tournament. The final was level, and it is the higher seed."
    return f"{first.name} wins the tournament."


def _comparison(first: Standing, second: Standing, lead: Estimate, alone: bool) -> str:
    if not first.matches or not second.matches:
        return "Too few matches have been played to compare the bots."
    text = _lead(first, second, lead, alone)
    # The lead comes from everyone's matches, and where strength is no ladder their own tell another story.
    met = first.against.get(second.entrant)
    if not alone and met and met.matches:
        text += f" When they met, {first.name} scored {(met.wins + met.draws / 2) / met.matches:.1%}."
    return text


def _lead(first: Standing, second: Standing, lead: Estimate, alone: bool) -> str:
    digits = 0 if lead.margin >= 3 else 1
    margin = f"give or take {lead.margin:.{digits}f} (95% confidence)"
    size = f"{abs(lead.elo):.{digits}f} Elo, {margin}"
    if lead.low > 0 or lead.high < 0:
        return (
            f"{first.name} is {'better' if lead.elo > 0 else 'worse'} than {second.name} by {size}, "
            f"which {'is' if alone else 'predicts'} a score of {expected_score(lead.elo):.1%} between them."
        )
    if not round(lead.elo, 4):
        return f"No clear difference between {first.name} and {second.name}: they are tied in Elo, {margin}."
    return (
        f"No clear difference between {first.name} and {second.name}: "
        f"{first.name} is {'behind' if lead.elo < 0 else 'ahead'} by {size}."
    )


def _forfeits(row: Standing) -> str:
    return f"{row.name} forfeited {row.faults.total():,} of its {row.matches + row.unrated:,} matches."


def _finding(test: SequentialTest, name: str, schedule: Schedule) -> str:
    low, high, after = test.sprt.elo0, test.sprt.elo1, f"after {schedule.played:,} matches"
    if test.finding is Finding.UNDECIDED:
        state = "inconclusive" if schedule.finished else "still open"
        return f"The sequential test of {low:g} against {high:g} Elo is {state} {after}."
    if test.finding is Finding.UPPER:
        return f"The sequential test passed {after}: {name} leads by more than {low:g} Elo."
    return f"The sequential test failed {after}: {name} does not lead by as much as {high:g} Elo."


def _why_first(first: Standing, second: Standing, lead: Estimate) -> str:
    """Swiss does not rank by Elo, so the leader's place may need a reason."""
    if not (first.swiss and second.swiss and first.matches):
        return ""
    if first.merit == second.merit:
        return "They are level on points and on every tie-break."
    if first.swiss.points == second.swiss.points:
        return f"They are level on points, and {first.name} ranks first on the tie-breaks."
    if round(lead.elo, 4) < 0:
        return (
            f"{first.name} ranks first on points, {first.swiss.points:g} to {second.swiss.points:g}:"
            " points count pairings and byes, while Elo counts every match."
        )
    return ""
