"""The cards of a table, as spreadsheets and people save one."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Final

from arbiter.cards.entry import CardEntry, check_extra, field_named, trim
from arbiter.text.cells import unguard_cell
from arbiter.text.files import refuse

# The header must be among these first rows.
MAX_HEADER_ROW: Final = 50
_DELIMITERS: Final = ",;\t|"
# How some exports keep a spreadsheet from changing a value.
_QUOTED_FORMULA: Final = re.compile(r'="([^"]*)"')


def csv_entries(text: str, file: str) -> Iterator[CardEntry]:
    delimiter, header_row = _find_header(text, file)
    columns: list[str | None] = []
    for number, cells in islice(enumerate(_rows(text, delimiter), 1), header_row - 1, None):
        place = f"{file}, row {number}"
        if isinstance(cells, csv.Error):
            raise refuse(place, f"{cells}; is a quote left open?")
        if number == header_row:
            columns = _read_header(cells, place)
        elif not _holds_no_card(cells, columns):
            yield _read_row(cells, columns, CardEntry(place, "column", commas_group_digits=delimiter == ","))


def _rows(text: str, delimiter: str) -> Iterator[list[str] | csv.Error]:
    """A row that cannot be read is given as its error, since that is no fault in a title."""
    # Strict, since a quote that is left open would swallow the rows after it without a word. That also
    # refuses padding after a closing quote, so it is taken out first.
    lines = io.StringIO(re.sub(rf'(?<!")" +(?=[{delimiter}\r\n]|\Z)', '"', text), newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    # Each turn takes at least one line, so this ends.
    while True:
        try:
            yield [trim(cell) for cell in next(reader)]
        except csv.Error as error:
            yield error
        except StopIteration:
            return


def _find_header(text: str, file: str) -> tuple[str, int]:
    """The delimiter and row that give the most known headings, with an id among them."""
    most, found = 0, None
    for delimiter in _DELIMITERS:
        for number, cells in enumerate(islice(_rows(text, delimiter), MAX_HEADER_ROW), 1):
            names = {field_named(cell) for cell in cells} - {None} if isinstance(cells, list) else set()
            if "id" in names and len(names) > most:
                most, found = len(names), (delimiter, number)
    if found is None:
        raise refuse(file, f"none of its first {MAX_HEADER_ROW} rows is a header with an id column")
    return found


def _read_header(cells: list[str], place: str) -> list[str | None]:
    columns = [field_named(cell) for cell in cells]
    for number, (cell, name) in enumerate(zip(cells, columns, strict=True), 1):
        if name is None:
            check_extra(cell, f"{place}, column {number}")
        elif (first := columns.index(name) + 1) != number:
            raise refuse(f"{place}, column {number}", f"column {first} is also {name}; remove one of them")
    return columns


def _holds_no_card(cells: list[str], columns: list[str | None]) -> bool:
    """A blank row, a comment, or the header again."""
    if not any(cells) or (cells[0].startswith("#") and not any(cells[1:])):
        return True
    named = [(cell, name) for cell, name in zip(cells, columns, strict=False) if name]
    return len(named) > 1 and all(field_named(cell) == name for cell, name in named)


def _read_row(cells: list[str], columns: list[str | None], entry: CardEntry) -> CardEntry:
    for number, cell in enumerate(cells, 1):
        if number > len(columns):
            if cell:
                raise refuse(
                    f"{entry.place}, column {number}",
                    f"the header has only {len(columns)} columns; does a value with a separator need quotes?",
                )
        elif name := columns[number - 1]:
            wrapped = _QUOTED_FORMULA.fullmatch(cell)
            entry.put(name, wrapped[1] if wrapped else unguard_cell(cell))
    return entry
