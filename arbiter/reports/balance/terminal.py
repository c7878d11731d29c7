"""A study of balance in the terminal: its progress, and its result."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Final

from rich import progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from arbiter.reports.balance import summary
from arbiter.reports.balance.data import Data
from arbiter.text.terminal import escaped

# Wider than any row, so that an id is never cut short.
_WIDTH: Final = 600
_PATCH: Final = "The patch", ">Before", ">After", ">Change", ">95%", "Beyond noise", "Share of mix", "Edits"


@contextmanager
def progress_bar(steps: int) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each step. The bar is drawn only on a terminal, and leaves no trace."""
    console = Console(file=sys.stderr)
    with progress.Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        yield partial(bar.advance, bar.add_task("Fighting", total=steps))


def show(data: Data) -> None:
    """The findings come last, where a terminal leaves them in sight."""
    decks, links = data["decks"], data["links"]
    parts = [
        summary.terms(data),
        _table(("Card", "Affinity", ">Tier", ">Elo", ">95%", ">Share of mix"), map(_card, data["cards"])),
        f"Elo is against the usual card of the same tier. Each tier adds {round(data['elo_per_tier'])} Elo.",
        _table(("Affinity", ">Elo", ">95%"), ((row["id"], *_elo(row)) for row in data["affinities"])),
        _table(("Link", ">Elo", ">95%", "Effect"), ((r["name"], *_elo(r), r["effect"]) for r in links)),
        _table((">Weight", f"The best decks, of {len(decks)}"), map(_deck, decks[: summary.DECKS_SHOWN])),
        summary.search_verdict(data),
        _table(_PATCH, map(_change, summary.changes(data) if data["patch"] else [])),
        "\n".join(summary.findings(data)),
    ]
    Console().out(escaped("\n\n".join(filter(None, parts))), highlight=False)


def _table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """A heading that starts with ">" is set to the right. With no rows, there is no table."""
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading.lstrip(">"), justify="right" if heading.startswith(">") else "left")
    for row in rows:
        table.add_row(*[Text(str(cell)) for cell in row])
    lines = Console(width=_WIDTH).render_lines(table) if table.rows else []
    return "\n".join("".join(piece.text for piece in line).rstrip() for line in lines)


def _elo(row: Data, key: str = "elo") -> tuple[str, str]:
    return f"{round(row[key]):+d}", f"±{row[f'{key}_high'] - row[key]:.0f}"


def _card(card: Data) -> tuple[object, ...]:
    return card["id"], card["affinity"], card["tier"], *_elo(card), f"{card['share']:.0%}"


def _deck(deck: Data) -> tuple[object, ...]:
    return f"{deck['weight']:.1%}", " ".join(card["id"] for card in deck["cards"])


def _change(row: Data) -> tuple[object, ...]:
    elo = [f"{round(row[key]):+d}" for key in ("elo_before", "elo")]
    verdict = "yes" if row["beyond_noise"] else "no"
    share = "{share_before:.0%} to {share:.0%}".format(**row) if "share" in row else ""
    return row["id"], *elo, *_elo(row, "change"), verdict, share, row.get("edits", "")
