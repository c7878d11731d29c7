from arbiter.reports.tournament.examples import examples_of
from arbiter.tournament.results import Cause, Fault, ResultBatch
from arbiter.tournament.schedule import Schedule
from tests.tournament.plans import best_seed_wins, plan_of, play_out


def test_each_bot_gets_a_few_wins_and_losses_against_different_opponents():
    schedule, _ = play_out(plan_of(5, 4), best_seed_wins)
    against = [
        [(kind, sum(fixture.entrants) - entrant) for kind, fixture, _ in examples]
        for entrant, examples in enumerate(examples_of(schedule))
    ]
    assert against[0] == [("win", 1), ("win", 2), ("win", 3)]
    assert against[2] == [("win", 3), ("win", 4), ("win", 3), ("loss", 0), ("loss", 1), ("loss", 0)]


def test_a_forfeit_is_a_fault_and_no_loss_and_waits_until_its_deal_is_over():
    schedule = Schedule(plan_of(2, 4))
    schedule.add(ResultBatch(0, 0, [0], [1], [Fault(0, 1, Cause.CRASH)]))
    assert examples_of(schedule) == [[], []]
    schedule.add(ResultBatch(0, 1, [1], [1]))
    assert [(kind, fixture.key) for kind, fixture, _ in examples_of(schedule)[1]] == [
        ("loss", "t1m2"),
        ("fault", "t1m1"),
    ]


def test_forfeits_beyond_those_that_are_kept_as_examples_are_no_losses_either():
    schedule = Schedule(plan_of(2, 12))
    crashes = [Fault(match, 1, Cause.CRASH) for match in range(11)]
    schedule.add(ResultBatch(0, 0, [0, 1] * 6, [1] * 12, crashes))
    assert [fixture.key for kind, fixture, _ in examples_of(schedule)[1] if kind == "loss"] == ["t1m12"]
