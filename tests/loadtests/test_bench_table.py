import pytest

from loadtests.benchmarks.table import Row, medians, speed_row


@pytest.mark.parametrize(
    ("bound", "met"),
    [("at least", [False, True, True]), ("at most", [True, True, False]), ("under", [True, False, False])],
)
def test_a_target_is_met_only_on_its_own_side(bound, met):
    assert [Row("", "", "", result, bound, 2).met for result in (1.9, 2, 2.1)] == met


def test_a_row_shows_both_figures_and_says_when_it_misses():
    row = str(speed_row("Moves", 23_456, "peer", 2_000, 12)).replace("\N{MULTIPLICATION SIGN}", "x")
    assert row == "| Moves | 23,500 | peer: 2,000 | 11.7x | at least 12x | **missed** |"


def test_a_row_is_its_median_round_with_the_spread_of_all():
    rounds = iter([(90, 10), (70, 5), (130, 10), (100, 20), (80, 8)])

    def measure():
        ours, theirs = next(rounds)
        yield speed_row("Moves", ours, "peer", theirs, 12)

    [row] = medians(measure)
    assert (row.ours, row.beside, row.met) == ("80", "peer: 8", False)
    assert "(5 to 14)" in str(row)
