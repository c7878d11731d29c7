"""Card faces as a table."""

from collections.abc import Iterable

from rich.console import Console
from rich.table import Table
from rich.text import Text

from arbiter.games.clash.combat.fighter import Face

_WORDS = ("ID", "NAME", "AFFINITY")
_NUMBERS = ("TIER", "STAGE", "LVL", "HP", "ATK", "ARM", "MOV", "SPD", "RNG")
# Wider than any row, so that an id is never cut short and can be copied into a deck.
_WIDTH = 300


def print_faces(faces: Iterable[Face]) -> None:
    table = Table(*_WORDS, box=None, pad_edge=False)
    for heading in _NUMBERS:
        table.add_column(heading, justify="right")
    for face in faces:
        # Text, so that a name is never read as markup.
        table.add_row(*[Text(str(value)) for value in face])
    Console(width=_WIDTH).print(table)
