"""What went wrong on a ladder, for its organizer or for a bot's own author."""

from collections.abc import Iterator

from arbiter.reports.tournament.named import NamedReport
from arbiter.reports.tournament.terminal import duration, fault_lines, indented, output_lines


def trouble_lines(report: NamedReport) -> Iterator[str]:
    yield from fault_lines(report)
    for broken in report.data["broken"]:
        yield from indented([f"{broken['name']} cannot play: {broken['summary']}."], "")
        if broken["error"].lower() != broken["summary"].lower():
            yield from indented(broken["error"].splitlines())


def check_lines(report: NamedReport, name: str, decision_ms: int) -> Iterator[str]:
    """For a ladder of that entry alone."""
    result = report.data
    yield from trouble_lines(report)
    if result["broken"] and report.output[name]:
        yield from output_lines(report)
    for row in (row for row in result["standings"] if row["name"] == name):
        verdict = f"forfeited {row['forfeits']:,}" if row["forfeits"] else "forfeited none"
        played = f"{row['matches']:,} matches of {result['game']} against {result['anchor']}"
        yield from indented([f"{name} played {played}, won {row['wins']:,} and {verdict}."], "")
        if (thinking := report.thinking[name]).decisions:
            slowest = duration(thinking.longest)
            yield f"Its slowest decision took {slowest}, of the {decision_ms / 1000:g} s allowed."
