"""A figure against its target, and the Markdown table of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Final, Literal

ROUNDS: Final = 5
HEADER: Final = "| Work | Ours | Beside it | Result | Target | |\n| --- | --- | --- | --- | --- | --- |"


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    beside: str
    result: float
    bound: Literal["at least", "at most", "under"]
    target: float
    unit: str = "\N{MULTIPLICATION SIGN}"
    # The lowest and highest result, if this row is the median of several rounds.
    spread: tuple[float, float] | None = None

    @property
    def met(self) -> bool:
        return {
            "at least": self.result >= self.target,
            "at most": self.result <= self.target,
            "under": self.result < self.target,
        }[self.bound]

    def __str__(self) -> str:
        # A near miss must not be rounded onto its target.
        figures = 5 if float(f"{self.result:.3g}") == self.target else 3
        result, target = f"{self.result:.{figures}g}{self.unit}", f"{self.bound} {self.target:g}{self.unit}"
        if self.spread:
            result += f" ({self.spread[0]:.3g} to {self.spread[1]:.3g})"
        cells = self.work, self.ours, self.beside, result, target, "met" if self.met else "**missed**"
        return f"| {' | '.join(cells)} |"


def medians(measure: Callable[[], Iterable[Row]]) -> Iterator[Row]:
    """Each row as its median round gave it. Machines drift, so each round measures both sides."""
    for rows in zip(*[list(measure()) for _ in range(ROUNDS)], strict=True):
        ranked = sorted(rows, key=lambda row: row.result)
        yield replace(ranked[ROUNDS // 2], spread=(ranked[0].result, ranked[-1].result))


def speed_row(work: str, ours: float, peer: str, theirs: float, target: float) -> Row:
    return Row(work, rounded(ours), f"{peer}: {rounded(theirs)}", ours / theirs, "at least", target)


def rounded(count: float) -> str:
    """To three figures, which is more than a second run would repeat."""
    return f"{float(f'{count:.3g}'):,.0f}"
