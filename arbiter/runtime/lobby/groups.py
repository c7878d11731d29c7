"""Who sits with whom, of those who wait for a quick match. Tickets come oldest first."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Final, TypeAlias

from arbiter.store.tickets import Standing, Ticket

# How far apart the ratings in one group may be at once, and how much further for each second of waiting.
FIRST_REACH: Final = 2.0
REACH_A_SECOND: Final = 1.0

# A rating, and its ticket's place in the order of arrival.
_Place: TypeAlias = tuple[float, int]


def groups_by_arrival(waiting: list[Ticket], size: int) -> list[list[Ticket]]:
    """First come, first seated, but nobody plays against themselves. Groups that are not full come last."""
    full: list[list[Ticket]] = []
    filling: list[list[Ticket]] = []
    for ticket in waiting:
        for group in filling:
            if not ticket.player_id or all(other.player_id != ticket.player_id for other in group):
                break
        else:
            filling.append(group := [])
        group.append(ticket)
        if len(group) == size:
            filling.remove(group)
            full.append(group)
    return full + filling


def groups_by_rating(
    waiting: list[Ticket], size: int, standings: Mapping[str, Standing]
) -> list[list[Ticket]]:
    """Each player in turn gets the nearest ratings, if they are within its reach. Only full groups.

    The players of someone's last match meet again only if nobody else waits. A player who waits twice has
    only its earlier ticket looked at.
    """
    oldest: dict[str, Ticket] = {}
    for ticket in waiting:
        oldest.setdefault(ticket.player_id, ticket)
    tickets = list(oldest.values())
    unseated = sorted((standings[ticket.player_id].rating, n) for n, ticket in enumerate(tickets))

    def runs_around(at: int, length: int) -> list[list[_Place]]:
        starts = range(max(0, at - length + 1), min(at, len(unseated) - length) + 1)
        return [unseated[start : start + length] for start in starts]

    def is_repeat(places: Sequence[_Place]) -> bool:
        players = {tickets[n].player_id for _, n in places}
        return any(standings[player].last_players == players for player in players)

    groups = []
    for arrival, ticket in enumerate(tickets):
        own = standings[ticket.player_id].rating, arrival
        at = bisect_left(unseated, own)
        if len(unseated) < size or unseated[at : at + 1] != [own]:
            continue
        best: Sequence[_Place] = min(runs_around(at, size), key=_spread)
        if len(unseated) > size and is_repeat(best):
            others = (some for run in runs_around(at, size + 1) for some in combinations(run, size))
            best = min(
                (some for some in others if own in some and not is_repeat(some)), key=_spread, default=()
            )
        if best and _spread(best) <= FIRST_REACH + REACH_A_SECOND * ticket.waited_ms / 1000:
            groups.append([tickets[n] for n in sorted(n for _, n in best)])
            for place in best:
                del unseated[bisect_left(unseated, place)]
    return groups


def _spread(places: Sequence[_Place]) -> float:
    return places[-1][0] - places[0][0]
