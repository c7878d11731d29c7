from types import SimpleNamespace

import pytest

from arbiter_client import ArbiterError, _failures


def test_an_outage_is_tried_ever_more_slowly_warned_of_once_and_given_up_on_time(monkeypatch, caplog):
    pauses = []
    monkeypatch.setattr(_failures, "time", SimpleNamespace(monotonic=lambda: sum(pauses)))
    outage, error = _failures.Outage("far:1", 60), ArbiterError("UNAVAILABLE", "", "last error: refused")
    with pytest.raises(ArbiterError, match=r"^gave up on far:1 after 60 s: refused \(UNREACHABLE\)$"):
        for _ in range(1000):
            pauses.append(outage.pause_after(error))
    assert pauses[0] <= 0.05 and 0.5 <= max(pauses) <= 1 and sum(pauses) == pytest.approx(60)
    [warning] = [each.message for each in caplog.records if each.levelname == "WARNING"]
    assert warning.startswith("still waiting for far:1") and warning.endswith("refused")
