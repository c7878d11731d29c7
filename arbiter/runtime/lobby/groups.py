"""Who sits with whom, of those who wait for a quick match. Tickets come oldest first."""

from bisect import bisect_left
from typing import Final

from arbiter.store.tickets import Ticket

# How far apart the ratings in one group may be at once, and how much further for each second of waiting.
FIRST_REACH: Final = 2.0
REACH_A_SECOND: Final = 1.0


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


def groups_by_rating(waiting: list[Ticket], size: int) -> list[list[Ticket]]:
    """Each player in turn gets the nearest ratings, if they are within its reach. Only full groups.

    A player who waits twice has its later ticket looked at once the earlier one is seated.
    """
    oldest: dict[str, Ticket] = {}
    for ticket in waiting:
        oldest.setdefault(ticket.player_id, ticket)
    tickets = list(oldest.values())
    unseated = sorted((ticket.rating, arrival) for arrival, ticket in enumerate(tickets))
    groups = []
    for arrival, ticket in enumerate(tickets):
        at = bisect_left(unseated, (ticket.rating, arrival))
        if len(unseated) < size or unseated[at : at + 1] != [(ticket.rating, arrival)]:
            continue
        # Of the runs of `size` neighbours that hold this ticket, the narrowest.
        spread, start = min(
            (unseated[start + size - 1][0] - unseated[start][0], start)
            for start in range(max(0, at - size + 1), min(at, len(unseated) - size) + 1)
        )
        if spread <= FIRST_REACH + REACH_A_SECOND * ticket.waited_ms / 1000:
            groups.append([tickets[n] for n in sorted(n for _, n in unseated[start : start + size])])
            del unseated[start : start + size]
    return groups
