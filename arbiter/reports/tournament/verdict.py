"""A tournament's report in a few sentences."""

from arbiter.tournament.plan import Plan, System
from arbiter.tournament.report import Estimate, Report
from arbiter.tournament.sequential import Finding, expected_score


def verdict_of(report: Report, plan: Plan) -> str:
    return " ".join(filter(None, _Verdict(report, plan).sentences()))


class _Verdict:
    def __init__(self, report: Report, plan: Plan) -> None:
        self._report = report
        self._plan = plan
        self._names = plan.names
        self._first, self._second = map(report.standing_of, report.compared)
        self._name, self._opponent = (self._names[entrant] for entrant in report.compared)
        self._alone = len(plan.entrants) == 2

    def sentences(self) -> list[str]:
        report = self._report
        if report.matches and not any(row.matches for row in report.standings):
            sentences = ["No match could be rated, so there is no winner."]
        elif report.rounds:
            sentences = [self._winner(), self._comparison()]
        else:
            # Of two bots, the comparison already says which is ahead.
            sentences = [self._comparison(), "" if self._alone else self._winner()]
        return [*sentences, *self._forfeits(), self._why_first(), self._finding(), self._without_luck()]

    def _winner(self) -> str:
        report, system = self._report, self._plan.system
        if not report.finished or system is System.GAUNTLET:
            return ""
        if not report.winners:
            return "The tournament has no winner, since its leaders could not play."
        *others, last = [self._names[entrant] for entrant in report.winners]
        if others:
            return f"{', '.join(others)} and {last} are tied for first place."
        if system is System.ELIMINATION and len(set(report.rounds[-1][0].wins)) == 1:
            return f"{last} wins the tournament. The final was level, and it is the higher seed."
        return f"{last} wins the tournament."

    def _comparison(self) -> str:
        if not self._first.matches or not self._second.matches:
            return "Too few matches have been played to compare the bots."
        for row in self._first, self._second:
            if row.rank is None:
                return f"{self._names[row.entrant]} never played, so it cannot be compared."
        text = self._lead(self._report.lead)
        # The lead comes from everyone's matches, and where strength is no ladder their own may differ.
        met = self._first.against.get(self._second.entrant)
        if not self._alone and met and met.matches:
            text += f" When they met, {self._name} scored {(met.wins + met.draws / 2) / met.matches:.1%}."
        return text

    def _lead(self, lead: Estimate) -> str:
        name, opponent = self._name, self._opponent
        digits = 0 if lead.margin >= 3 else 1
        margin = f"give or take {lead.margin:.{digits}f} (95% confidence)"
        size = f"{abs(lead.elo):.{digits}f} Elo, {margin}"
        if lead.low > 0 or lead.high < 0:
            side, means = "better" if lead.elo > 0 else "worse", "is" if self._alone else "predicts"
            score = f"a score of {expected_score(lead.elo):.1%} between them"
            return f"{name} is {side} than {opponent} by {size}, which {means} {score}."
        unclear = f"No clear difference between {name} and {opponent}"
        if not round(lead.elo, 4):
            return f"{unclear}: they are tied in Elo, {margin}."
        return f"{unclear}: {name} is {'behind' if lead.elo < 0 else 'ahead'} by {size}."

    def _forfeits(self) -> list[str]:
        return [
            f"{self._names[row.entrant]} forfeited {row.forfeits:,} "
            f"of its {row.matches + row.unrated:,} matches."
            for row in (self._first, self._second)
            if row.forfeits
        ]

    def _why_first(self) -> str:
        """Swiss does not rank by Elo, so the leader's place may need a reason."""
        first, second = self._first, self._second
        if not (first.swiss and second.swiss and first.matches and second.rank):
            return ""
        if first.merit == second.merit:
            return "They are level on points and on every tie-break."
        if first.swiss.points == second.swiss.points:
            return f"They are level on points, and {self._name} ranks first on the tie-breaks."
        if round(self._report.lead.elo, 4) < 0:
            return (
                f"{self._name} ranks first on points, {first.swiss.points:g} to {second.swiss.points:g}:"
                " points count pairings and byes, while Elo counts every match."
            )
        return ""

    def _finding(self) -> str:
        test, bounds = self._report.sprt, self._plan.sprt
        if not (test and bounds):
            return ""
        low, high, after = bounds.elo0, bounds.elo1, f"after {self._report.matches:,} matches"
        if test.finding is Finding.UNDECIDED:
            state = "inconclusive" if self._report.finished else "still open"
            return f"The sequential test of {low:g} against {high:g} Elo is {state} {after}."
        if test.finding is Finding.UPPER:
            return f"The sequential test passed {after}: {self._name} leads by more than {low:g} Elo."
        return f"The sequential test failed {after}: {self._name} does not lead by as much as {high:g} Elo."

    def _without_luck(self) -> str:
        lead = self._report.lead_without_luck
        if not (lead and self._first.rank and self._second.rank):
            return ""
        return f"With the luck of the cards taken out: {self._lead(lead)}"
