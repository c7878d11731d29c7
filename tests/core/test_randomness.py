import json
from collections import Counter
from pathlib import Path

import pytest

from arbiter.core.randomness import Rng, Stream, derive, seed_from_text

PARTS = [
    json.loads(line) for line in (Path(__file__).parents[1] / "vectors/parts.jsonl").read_text().splitlines()
]


@pytest.mark.parametrize(
    "vector", [part for part in PARTS if part["kind"] == "below"], ids=lambda part: part["n"]
)
def test_a_stream_gives_the_vectors_values(vector):
    stream = Stream(seed_from_text(vector["seed"]), vector["label"])
    assert [stream.below(vector["n"]) for _ in vector["values"]] == vector["values"]


def draws(rng, decision):
    rng.start(decision)
    return [rng.below(1000) for _ in range(5)]


def test_a_bots_draws_depend_only_on_its_key_and_the_decision():
    used = Rng(derive(b"s", "a"))
    earlier = [draws(used, decision) for decision in range(1, 20)]
    assert draws(Rng(derive(b"s", "a")), 11) == earlier[10] != earlier[11]
    assert draws(Rng(derive(b"s", "b")), 11) != earlier[10]


def test_a_bots_shuffles_are_even():
    rng, orders = Rng(b"key"), Counter()
    for _ in range(24_000):
        items = [0, 1, 2, 3]
        rng.shuffle(items)
        orders[tuple(items)] += 1
    # 49.7 is the 99.9th percentile of chi-square with 23 degrees of freedom.
    assert len(orders) == 24
    assert sum((count - 1000) ** 2 / 1000 for count in orders.values()) < 49.7
