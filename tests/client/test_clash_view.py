from dataclasses import replace

import pytest

from arbiter.cards import catalog_csv
from arbiter_client import ArbiterError, house_bot, play_locally
from arbiter_client.clash import Catalog, new_view


def test_a_new_view_is_what_a_bot_sees_in_a_match_with_that_file_and_seed(tmp_path):
    catalog = Catalog(replace(card, hp=card.hp + 1) for card in new_view().catalog.cards[:20])
    (tmp_path / "cards.csv").write_text(catalog_csv(catalog), encoding="utf-16")
    terms = {"format": {"name": "open", "max_total_level": 3}, "collapse": "round-end"}
    view, seen = new_view(str(tmp_path / "cards.csv"), **terms, seed=7), []

    class Noting:
        def act(self, view):
            seen.append(view)
            return house_bot("clash", "random").act(view)

    play_locally("clash", [Noting, "random"], settings=terms | {"catalog": catalog})
    assert seen == [view]
    deck = house_bot("clash", "strategist").act(view)
    assert not view.faults(deck) and view.odds(deck, deck, 10).battles == 10


def test_a_seed_repeats_a_views_randomness():
    draws = [new_view(seed=seed).rng.below(10**9) for seed in (0, 0, "", "")]
    assert draws[0] == draws[1] and len(set(draws)) == 3


def test_a_wrong_file_or_setting_is_named(tmp_path):
    (tmp_path / "bad.csv").write_text("id,tier\nimp,9\n")
    for cause, options in {
        "bad.csv, row": {"catalog": tmp_path / "bad.csv"},
        "absent.csv": {"catalog": tmp_path / "absent.csv"},
        "standard and open": {"format": "wild"},
        "at-once or round-end": {"collapse": "never"},
    }.items():
        with pytest.raises(ArbiterError, match=cause):
            new_view(**options)
