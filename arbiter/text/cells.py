"""Keeps a spreadsheet from running a CSV cell as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from typing import Final

# Leading apostrophes count too, so that the guard can be undone.
_FORMULA: Final = re.compile(r"'*\s*[=+\-@]")


def guard_cell(value: object) -> object:
    """Puts an apostrophe before text that looks like a formula. A number stays a number."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def spreadsheet(columns: Iterable[str], rows: Iterable[Mapping[str, object]]) -> str:
    """A row may lack any column."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: guard_cell(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


def unguard_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
