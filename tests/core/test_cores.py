import os

import pytest

from arbiter.core import cores


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ("150000 100000\n", 2),
        ("10000 100000\n", 1),
        ("max 100000\n", 64),
        ("9900000 100000\n", 64),
        (None, 64),
    ],
)
def test_a_containers_cpu_limit_wins_over_the_machines_cores(tmp_path, monkeypatch, limit, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(cores, "_CPU_LIMIT", tmp_path / "cpu.max")
    if limit:
        (tmp_path / "cpu.max").write_text(limit)
    assert cores.usable_cores() == expected
