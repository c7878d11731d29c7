"""A tournament for a person at a terminal: the progress bar with live standings, and the final table."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Final, TextIO

from rich import box, progress
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from arbiter.reports.tournament.named import NamedReport, summary_of, with_names
from arbiter.text.terminal import escaped
from arbiter.tournament.results import Thinking
from arbiter.tournament.schedule import Schedule
from arbiter.tournament.standings import report_of

_REDRAW_SECONDS: Final = 0.25
# Enough for Node, which prints its stack and its version after the error.
_OUTPUT_LINES: Final = 25


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:,.1f} {unit}"


def mean_thinking(thinking: Thinking) -> str:
    return duration(thinking.seconds / thinking.decisions) if thinking.decisions else "-"


def console_of(stream: TextIO) -> Console:
    # A file or a pipe has no width to fit.
    return Console(file=stream, highlight=False, width=None if stream.isatty() else 240)


def show(report: NamedReport, stream: TextIO) -> None:
    console, data = console_of(stream), report.data
    heading = f"{data['game']}, {data['system']}: {data['matches']:,} matches"
    if data["seed"] is not None:
        heading += f", seed {data['seed']}"
    console.print(Text(escaped(heading)), soft_wrap=True)
    console.print(standings_table(report))
    # Of two bots, the verdict says as much.
    if data["standings"][2:]:
        console.print(Text(closeness_note(data["standings"])), soft_wrap=True)
    for each in data["broken"]:
        console.print(Text(escaped(f"{each['name']} cannot play: {summary_of(each)}")), soft_wrap=True)
    if data["system"] == "elimination":
        for number, bouts in enumerate(data["rounds"], 1):
            scores = [
                " - ".join(f"{n} {w}" for n, w in zip(b["names"], b["wins"], strict=True))
                for b in bouts
                if b["names"][1:]
            ]
            console.print(Text(f"Round {number}: " + ",  ".join(scores)), soft_wrap=True)
        console.print()
    for line in fault_lines(report):
        console.print(Text(line), soft_wrap=True)
    console.print(Text(data["verdict"], style="bold"), soft_wrap=not stream.isatty())


def closeness(row: Mapping[str, Any]) -> str:
    """What it would take to tell a row of the standings from the next."""
    if not row["too_close"]:
        return ""
    return f"{row['more_matches']:,} more" if row["more_matches"] else "level"


def closeness_note(rows: Iterable[Mapping[str, Any]]) -> str:
    if not any(row["too_close"] for row in rows):
        return "The matches tell each bot apart from the next."
    return (
        "Too close: the matches cannot tell that bot from the next one down. "
        "About so many more for each pairing would, if the gap is real."
    )


def fault_lines(report: NamedReport) -> Iterator[str]:
    for faults in report.data["faults"]:
        for kind in faults["kinds"]:
            first = f", first in {kind['match_key']}" if "match_key" in kind else ""
            said = kind["summary"] and f" {kind['summary']}."
            yield escaped(f"{faults['name']} forfeited {kind['matches']:,} ({faults['cause']}){first}:{said}")
            lines = kind["detail"].splitlines() if kind["detail"].lower() != kind["summary"].lower() else []
            lines += [f"| {line[-200:]}" for line in kind["output"].splitlines()[-_OUTPUT_LINES:]]
            if kind.get("reproduce"):
                lines.append(f"To play it again: {kind['reproduce']}")
            if "match_id" in kind:
                lines.append(f"The match's id is {kind['match_id']}")
            yield from indented(lines)
            yield ""


def output_lines(report: NamedReport) -> Iterator[str]:
    for name, output in report.output.items():
        yield f"The end of what {name} printed:"
        yield from indented(output.splitlines(), "    | ")


def indented(lines: list[str], margin: str = "    ") -> Iterator[str]:
    return (margin + escaped(line.expandtabs()) for line in lines)


@contextmanager
def live_display() -> Iterator[Callable[[NamedReport, int], None]]:
    """Gives a function that draws a report so far, out of so many matches. The display leaves no trace."""
    console = Console(file=sys.stderr, highlight=False)
    bar = progress.Progress(
        progress.BarColumn(),
        progress.TextColumn("{task.completed:,} of {task.total:,} matches"),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=console,
    )

    def draw(report: NamedReport, expected: int) -> None:
        played = report.data["matches"]
        if not bar.task_ids:
            bar.add_task("", completed=played)
        bar.update(bar.task_ids[0], total=expected, completed=played)
        parts = [bar.get_renderable(), standings_table(report, max(2, console.height - 8))]
        if test := report.data["sprt"]:
            parts.append(
                "Log-likelihood ratio {llr:.2f}; it stops at {llr_low:.2f} or {llr_high:.2f}".format(**test)
            )
        live.update(Group(*parts), refresh=True)

    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield draw


@contextmanager
def live_standings(schedule: Schedule, anchor: int | None = None) -> Iterator[Callable[[], None]]:
    """Gives a function to call often, which redraws when it is time to."""
    due = 0.0

    def redraw() -> None:
        nonlocal due
        if (began := time.monotonic()) < due:
            return
        draw(with_names(report_of(schedule, anchor), schedule.plan, ""), schedule.expected)
        # A large field takes long to rate, and must not starve the workers of jobs.
        due = time.monotonic() + max(_REDRAW_SECONDS, 10 * (time.monotonic() - began))

    with live_display() as draw:
        yield redraw


def standings_table(report: NamedReport, most_rows: int | None = None) -> Table:
    rows = report.data["standings"]
    counts = ["wins", "draws", "losses", "forfeits"]
    counts = [key for key in counts if key in ("wins", "losses") or any(row[key] for row in rows)]
    if "points" in rows[0]:
        counts = ["points", "buchholz", *counts]
    timed, close = bool(report.thinking), len(rows) > 2 and any(row["too_close"] for row in rows)
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    table.add_column("#", justify="right", no_wrap=True)
    table.add_column("Bot", overflow="fold")
    for heading in (
        "Elo",
        "95%",
        *map(str.capitalize, counts),
        *["Thinking"] * timed,
        *["Too close"] * close,
    ):
        table.add_column(heading, justify="right", no_wrap=True)
    for row in rows[:most_rows]:
        table.add_row(
            str(row["rank"] or "-"),
            Text(row["name"]),
            f"{round(row['rating']):+d}" if row["rank"] else "-",
            f"±{row['rating_high'] - row['rating']:.0f}" if row["rank"] else "-",
            *[f"{row[key]:,}".removesuffix(".0") for key in counts],
            *([mean_thinking(report.thinking[row["name"]])] if timed else []),
            *[closeness(row)] * close,
        )
    return table
