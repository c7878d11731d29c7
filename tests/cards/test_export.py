import csv
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from arbiter.cards import catalog_csv, catalog_json, read_catalog
from arbiter.games.clash import Catalog
from arbiter.games.clash.decks.catalog import built_in_catalog
from tests.games.clash.battles import card

AWKWARD = ["=1+1", "+x", "@x", "-x", "'=x", "'Tis", '="x"', "a;=1", 'say "hi" , twice', "#1", "Łódź 火"]


def named(*names):
    return Catalog(replace(card(f"-{number}"), name=name) for number, name in enumerate(names))


@pytest.mark.parametrize("export", [catalog_csv, catalog_json])
def test_the_built_in_catalog_reads_back_equal(tmp_path, export):
    (tmp_path / "cards").write_bytes(export(built_in_catalog()).encode())
    assert read_catalog(tmp_path / "cards") == built_in_catalog()


@pytest.mark.parametrize("export", [catalog_csv, catalog_json])
@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("a'\"=-,;| é", max_size=6).map(str.strip), min_size=1, max_size=8))
@example(AWKWARD)
def test_any_names_read_back_equal(tmp_path, export, names):
    (tmp_path / "cards").write_bytes(export(named(*names)).encode())
    assert read_catalog(tmp_path / "cards").cards == named(*names).cards


def test_no_exported_cell_is_a_formula():
    rows = list(csv.reader(catalog_csv(named(*AWKWARD)).splitlines()))
    assert rows[1][:2] == ["'-0", "'=1+1"]
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "-", "@"))]
