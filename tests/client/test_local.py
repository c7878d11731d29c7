import subprocess
import sys
from hashlib import sha256

import pytest

from arbiter_client import ArbiterError, house_bot, play_locally
from arbiter_client.color_clash import Move
from tests.client.bots import First
from tests.client.demanding import Demanding


def test_a_seed_repeats_a_match_and_no_seed_does_not():
    def digest(**seed):
        return play_locally("color-clash", [First, "random"], **seed).digest

    assert digest(seed="a") == digest(seed="a") != digest(seed="b")
    assert digest() != digest()


class Passes:
    def act(self, view):
        return Move.PASS


@pytest.mark.parametrize(
    ("game", "bots", "settings", "reason", "words"),
    [
        ("chess", [First, First], {}, "INVALID_SETTINGS", "the games are color-clash and clash"),
        ("color-clash", [First], {}, "INVALID_SETTINGS", "2 to 10 seats"),
        ("color-clash", [First, First], {"hands_to_win": 2}, "INVALID_SETTINGS", "1, 3 or 5"),
        ("clash", ["random", "genius"], {}, "UNKNOWN_HOUSE_BOT", "not 'genius'"),
        ("color-clash", [Passes, First], {}, "NOTHING_DRAWN_YET", "seat 0, decision 1"),
    ],
)
def test_what_a_server_would_refuse_is_refused(game, bots, settings, reason, words):
    with pytest.raises(ArbiterError, match=words) as caught:
        play_locally(game, bots, settings=settings)
    assert caught.value.reason == reason


def test_a_bot_and_its_unit_tests_import_neither_grpc_nor_protobuf():
    script = """
import sys, arbiter_client, arbiter_client.clash, arbiter_client.color_clash
arbiter_client.play_locally("clash", ["random", "random"])
assert not {"grpc", "google.protobuf"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_demanding_bot_plays_locally_too():
    assert play_locally("color-clash", [Demanding, "random"], seed="a").winner in (0, 1)


def test_a_number_is_a_seed_as_its_text_is_and_a_recorded_deal_can_be_named():
    def digest(**named):
        return play_locally("color-clash", [First, "random"], **named).digest

    assert digest(seed=0) == digest(seed="0") == digest(deal=sha256(b"0").hexdigest()) != digest(seed=3)
    for wrong, words in [({"deal": "demo"}, "64 hex digits"), ({"deal": "ab" * 32, "seed": 0}, "not both")]:
        with pytest.raises(ArbiterError, match=words):
            digest(**wrong)


def test_a_views_format_and_catalog_serve_as_settings():
    views = []

    class Keeper:
        def act(self, view):
            views.append(view)
            return house_bot("clash", "random").act(view)

    first = play_locally("clash", [Keeper, "random"], seed="a", settings={"format": "open"})
    settings = {"format": views[0].format, "catalog": views[0].catalog}
    assert play_locally("clash", [Keeper, "random"], seed="a", settings=settings) == first


def test_an_instance_in_place_of_a_class_is_refused_with_advice():
    with pytest.raises(ArbiterError, match="each match makes its own bots, so give"):
        play_locally("color-clash", [house_bot("color-clash", "random"), "random"])
