import pytest

from arbiter.text.cells import guard_cell, unguard_cell


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r\n=1", "'=1"])
def test_a_formula_gets_an_apostrophe_that_reading_removes(text):
    assert guard_cell(text) == f"'{text}"
    assert unguard_cell(guard_cell(text)) == text


@pytest.mark.parametrize("value", ["a=b", "'tis", "", -12.5, None])
def test_other_text_and_numbers_are_left_alone(value):
    assert guard_cell(value) == value
