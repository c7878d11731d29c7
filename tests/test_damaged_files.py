"""Seeded damage to each kind of file. scripts/fuzz.py runs the same readers for longer."""

import random
import re

import pytest

from tests.readers import AWKWARD, READERS, read_or_refuse

TOKEN = re.compile(rb'("[^"\n]*"|[\w.-]+)')


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_refused_in_one_line(name, tmp_path):
    rng = random.Random(name)
    for _ in range(300):
        parts = TOKEN.split(rng.choice(READERS[name][1]).encode())
        for _ in range(rng.randint(1, 2)):
            parts[rng.randrange(1, len(parts), 2)] = rng.choice(rng.choice([AWKWARD, parts]))
        read_or_refuse(name, b"".join(parts), tmp_path / "file")
