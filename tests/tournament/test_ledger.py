import json
import pickle
import random
from collections import Counter

import pytest

from arbiter.tournament.hosted import MAX_PENDING
from arbiter.tournament.ledger import Ledger, News
from arbiter.tournament.plan import Kind, System
from tests.tournament.plans import by_chance, plan_of, result_of


def steps_of(plan, at_once):
    """Matches end one at a time, in any order. Yields each exchange, and the matches then pending."""
    ledger, rng, pending, results = Ledger(plan), random.Random(1), [], []
    while not (step := ledger.advance(news := News(results, pending, frozenset(), at_once, False))).finished:
        pending = pending + step.due
        yield news, step, pending
        ended = pending.pop(rng.randrange(len(pending)))
        results = [json.dumps(result_of(ended, by_chance(ended)).dump())]


def test_a_result_in_a_field_of_64_moves_no_more_bytes_than_in_a_field_of_8():
    def most_bytes(field, matches):
        (_, first, _), *later = steps_of(plan_of(field, matches), 1)
        assert len(json.loads(first.draws)[0]) == field * (field - 1) // 2
        return max(len(pickle.dumps((news, step))) for news, step, _ in later)

    assert most_bytes(64, 1) < 1.5 * most_bytes(8, 8) < 4000


@pytest.mark.parametrize("at_once", [1, 3])
@pytest.mark.parametrize("system", [System.ROUND_ROBIN, System.GAUNTLET])
def test_each_match_is_given_out_once_and_none_waits_while_its_bots_are_free(system, at_once):
    plan, given = plan_of(9, 4, Kind.REMOTE, system=system), Counter()
    pairs = [(a, b) for a in range(1 if system is System.GAUNTLET else 9) for b in range(a + 1, 9)]
    for _, step, pending in steps_of(plan, at_once):
        given.update(tuple(sorted(fixture.entrants)) for fixture in step.due)
        busy = Counter(entrant for fixture in pending for entrant in fixture.entrants)
        assert max(busy.values()) <= at_once and len(pending) < MAX_PENDING
        assert not [pair for pair in pairs if given[pair] < 4 and all(busy[bot] < at_once for bot in pair)]
    assert given == dict.fromkeys(pairs, 4)
