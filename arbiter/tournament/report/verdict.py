"""A tournament's result in a few sentences."""

import re
from collections.abc import Mapping
from typing import Final

from arbiter.tournament.report.ratings import Estimate
from arbiter.tournament.report.standings import Bout, Standing, TournamentSummary
from arbiter.tournament.sequential import Finding, SequentialTest, expected_score

# What stands before and after a name in the sentences below. A new sentence must fit these too.
_BEFORE_NAME: Final = r"^|[.,:] |(?:than|between|and|points, and) "
_AFTER_NAME: Final = (
    r": |, (?!while Elo)"
    r"| (?:and|by|wins|scored|forfeited|leads|does|ranks|are tied for|is (?:better|worse|ahead|behind)) "
)


def verdict_of(summary: TournamentSummary) -> str:
    (first, second), alone = summary.compared, len(summary.standings) == 2
    sentences = [_comparison(first, second, summary.lead, alone)]
    if summary.matches and not any(row.matches for row in summary.standings):
        sentences = ["No match could be rated, so there is no winner."]
    elif summary.rounds and summary.finished:
        sentences.insert(0, _winner(summary.standings, summary.rounds[-1][0]))
    sentences += [_forfeits(row) for row in (first, second) if row.faults]
    sentences.append(_why_first(first, second, summary.lead))
    if summary.test:
        sentences.append(_finding(summary.test, first.name, summary))
    if summary.lead_without_luck and first.matches and second.matches:
        lead = _lead(first, second, summary.lead_without_luck, alone)
        sentences.append(f"With the luck of the cards taken out: {lead}")
    return " ".join(filter(None, sentences))


def renamed_verdict(verdict: str, names: Mapping[str, str]) -> str:
    """`names` gives every entrant's new name. A word or a figure that only looks like a name stays.

    It works on the text, since that is all that release 1.0 stored of a verdict.
    """
    # The longest first, since one name may be part of another.
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = f"({_BEFORE_NAME})({any_name})(?={_AFTER_NAME})"
    return re.sub(pattern, lambda found: found[1] + names[found[2]], verdict)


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


def _finding(test: SequentialTest, name: str, summary: TournamentSummary) -> str:
    low, high, after = test.sprt.elo0, test.sprt.elo1, f"after {summary.matches:,} matches"
    if test.finding is Finding.UNDECIDED:
        state = "inconclusive" if summary.finished else "still open"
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
