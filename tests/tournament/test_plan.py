import json

import msgspec
import pytest

from arbiter.core.refusal import Refusal
from arbiter.tournament.plan import Entrant, Kind, Plan, Sprt, System
from arbiter.tournament.results import Cause, Fault, ResultBatch, Thinking
from tests.tournament.plans import plan_of


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: plan_of(1, 10), "from 2 to 128 bots, not 1"),
        (lambda: plan_of(129, 1), "from 2 to 128 bots, not 129"),
        (lambda: plan_of(3, 10, seats=4), "matches of 4 seats need"),
        (lambda: plan_of(5, 10, seats=5), "seats runs from 2 to 4"),
        (lambda: plan_of(2, 0), "at least 1"),
        (lambda: plan_of(3, 4_000_000), "12,000,000 matches"),
        (lambda: plan_of(30, 1, seats=4), "27,405 pairings"),
        (lambda: plan_of(2, 1, decision_ms=0), "decision time"),
        (lambda: plan_of(4, 1, system=System.SWISS, seats=3), "with 2 seats"),
        (lambda: plan_of(4, 1, system=System.SWISS, rounds=4), "1 to 3 rounds"),
        (lambda: plan_of(4, 1, rounds=2), "only for the swiss"),
        (lambda: plan_of(3, 1, sprt=Sprt(0, 5)), "exactly two bots"),
        (lambda: Sprt(5, 0), "the lower one first"),
        (lambda: Sprt(0, float("nan")), "two Elo bounds"),
        (lambda: Sprt(0, 5, alpha=0), "error rates"),
        (lambda: Plan((Entrant("a", Kind.HOUSE, ""),) * 2, 1), "same name"),
        (lambda: Entrant("a\x1b[2J", Kind.HOUSE, ""), "control character"),
        (lambda: Entrant(" ", Kind.HOUSE, ""), "empty"),
    ],
)
def test_a_bad_plan_is_refused_with_its_cause(make, cause):
    with pytest.raises(Refusal, match=cause):
        make()


def test_plans_and_results_survive_json():
    plan = plan_of(2, 7, Kind.REMOTE, sprt=Sprt(-1, 4.5, 0.01, 0.1), duplicate=False, decision_ms=250)
    results = ResultBatch(
        3, 5, [0, 1], [9, 8], [Fault(6, 1, Cause.EXIT, "why", "bye")], {1: Thinking(2, 0.5, 0.4)}
    )
    assert msgspec.json.decode(msgspec.json.encode(plan), type=Plan) == plan
    assert ResultBatch.load(json.loads(json.dumps(results.dump()))) == results
