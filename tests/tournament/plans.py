"""Plans and made-up results for the tests of the pure core."""

import random

from arbiter.reports.tournament.named import with_names
from arbiter.tournament.plan import Entrant, Kind, Plan
from arbiter.tournament.results import ResultBatch
from arbiter.tournament.schedule import Schedule
from arbiter.tournament.standings import report_of


def plan_of(field, matches, kind=Kind.HOUSE, **rest):
    return Plan(tuple(Entrant(f"bot{number}", kind, "") for number in range(field)), matches, **rest)


def result_of(fixture, seat):
    return ResultBatch(fixture.pairing, fixture.match, [seat], [10 + fixture.match])


def best_seed_wins(fixture):
    return fixture.entrants.index(min(fixture.entrants))


def by_chance(fixture):
    return random.Random(fixture.key + repr(fixture.entrants)).randrange(len(fixture.entrants))


def due(schedule, ahead=1):
    """Each open pairing's next matches, up to `ahead` of them."""
    return [
        pairing.fixtures.at(index)
        for pairing in schedule.open.values()
        for index in range(pairing.played, pairing.horizon)[:ahead]
    ]


def shown(schedule, game="", *more):
    return with_names(report_of(schedule), schedule.plan, game, *more)


def verdict(schedule):
    return shown(schedule).data["verdict"]


def play_out(plan, winner, draws=()):
    """Plays one match at a time. Gives the schedule, and the fixtures in the order played."""
    schedule, played = Schedule(plan, draws), []
    while not schedule.finished:
        pairing = next(iter(schedule.open.values()))
        fixture = pairing.fixtures.at(pairing.played)
        played.append(fixture)
        schedule.add(result_of(fixture, winner(fixture)))
    return schedule, played
