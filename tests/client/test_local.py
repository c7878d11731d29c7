import subprocess
import sys

import pytest

from arbiter_client import ArbiterError, play_locally
from arbiter_client.color_clash import Move
from tests.client.bots import First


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
