"""A catalog as a file that reads back equal."""

import csv
import io
import json
import re
from typing import Final

from arbiter.games.clash.cards import CARD_FIELDS, dump_card
from arbiter.games.clash.catalog import Catalog

# A spreadsheet would run such a cell as a formula. Apostrophes count too, so that the guard can be undone.
_FORMULA: Final = re.compile(r"'*[=+\-@]")


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _guard(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def catalog_csv(catalog: Catalog) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerow(CARD_FIELDS)
    # All text is quoted, so that it stays one cell in a spreadsheet that splits at semicolons.
    rows = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    rows.writerows(map(_guard, dump_card(card).values()) for card in catalog)
    # Without the mark, Excel misreads any name that is not ASCII.
    return out.getvalue() if out.getvalue().isascii() else "\ufeff" + out.getvalue()


def catalog_json(catalog: Catalog) -> str:
    cards = [f"  {json.dumps(dump_card(card), ensure_ascii=False)}" for card in catalog]
    return "[\n" + ",\n".join(cards) + "\n]\n"
