"""A catalog or a collection as a file that reads back equal."""

import csv
import io
import json

from arbiter.cards.entry import TRAIT_FIELDS
from arbiter.games.clash.decks.cards import CARD_FIELDS, dump_card
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.games.clash.decks.collection import Collection
from arbiter.text.cells import guard_cell


def catalog_csv(catalog: Catalog) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerow(CARD_FIELDS)
    # All text is quoted, so that it stays one cell in a spreadsheet that splits at semicolons.
    rows = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    rows.writerows(map(guard_cell, dump_card(card).values()) for card in catalog)
    # Without the mark, Excel misreads any name that is not ASCII.
    return out.getvalue() if out.getvalue().isascii() else "\ufeff" + out.getvalue()


def catalog_json(catalog: Catalog) -> str:
    cards = [f"  {json.dumps(dump_card(card), ensure_ascii=False)}" for card in catalog]
    return "[\n" + ",\n".join(cards) + "\n]\n"


def collection_csv(collection: Collection) -> str:
    rows = [(guard_cell(card_id), level, *traits) for card_id, level, traits in collection.values()]
    return "".join(",".join(map(str, row)) + "\n" for row in [("id", "level", *TRAIT_FIELDS), *rows])
