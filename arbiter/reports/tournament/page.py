"""The HTML report: one file, with no script and nothing to fetch."""

import math
from pathlib import Path
from typing import Any

import jinja2

from arbiter.reports.tournament.examples import Example
from arbiter.reports.tournament.named import NamedReport
from arbiter.reports.tournament.terminal import closeness, closeness_note, duration, mean_thinking


def templates(*folders: Path) -> jinja2.Environment:
    """The report's layout, figures and filters, and the templates in `folders`, which build on them."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        count="{:,}".format,
        signed=_signed,
        interval=_interval,
        duration=duration,
        mean=mean_thinking,
        closeness=closeness,
        closeness_note=closeness_note,
        game_title=lambda game: game.replace("-", " ").title(),
        ticks=_ticks,
        # A margin at each end leaves room for the outer labels.
        along=lambda elo, ticks: f"{5 + 90 * (elo - ticks[0]) / (ticks[-1] - ticks[0]):.2f}%",
    )
    return environment


def as_html(report: NamedReport, replays: dict[str, list[Example]] | None = None) -> str:
    """`replays` are the matches that have a page in the folder beside the report, by entrant's name."""
    template = templates().get_template("report.html")
    return template.render(report.data, **vars(report), replays=replays)


def _interval(row: dict[str, Any]) -> str:
    return f"{_signed(row['rating_low'])} to {_signed(row['rating_high'])}" if row["rank"] else "never played"


def _signed(elo: float | None) -> str:
    if elo is None:
        return "-"
    return f"{round(elo):+d}".replace("-", "\N{MINUS SIGN}") if round(elo) else "0"


def _ticks(standings: list[dict[str, Any]]) -> range:
    """Round ratings that span every interval, in about eight steps or fewer."""
    ends = [row[end] for row in standings if row["rank"] for end in ("rating_low", "rating_high")]
    low, high = min(ends, default=0), max(ends, default=0)
    rough = max(1.0, (high - low) / 7)
    power = 10 ** int(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    return range(math.floor(low / step) * step, (math.floor(high / step) + 1) * step + 1, step)
