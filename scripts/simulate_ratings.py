"""Measures, on simulated players of known skill, the figures in docs/ratings.md.

    python scripts/simulate_ratings.py [--runs N]

The players go through the real pairing and the real ratings. Only the clock and the matches are simulated.
"""

import argparse
import math
import random
from collections.abc import Iterator, Sequence
from itertools import combinations, count, product
from statistics import fmean

from arbiter.match.outcome import Result
from arbiter.match.rating import Rating, rate
from arbiter.runtime.lobby.groups import groups_by_rating
from arbiter.store.tickets import Standing, Ticket

PLAYERS = 20
MATCHES_EACH = 10, 30, 100, 300
# From one match's start until its player asks for the next.
SECONDS_AWAY = 10, 60


def ladder(players: int, best_beats_worst: float, seed: int, seats: int = 2) -> Iterator[list[Rating]]:
    """Everyone's rating, weakest player first, after each match. Skills are evenly spaced in log-odds."""
    rng = random.Random(seed)
    step = math.log(best_beats_worst / (1 - best_beats_worst)) / (players - 1)
    ratings = [Rating()] * players
    asks_at = {player: rng.uniform(0, SECONDS_AWAY[1]) for player in range(players)}
    last_met = [frozenset[str]()] * players
    for now in count():
        waiting = [
            Ticket("", str(player), "", None, None, int((now - since) * 1000))
            for player, since in sorted(asks_at.items(), key=lambda item: item[1])
            if since <= now
        ]
        standings = {str(n): Standing(rating.mu, "", last_met[n]) for n, rating in enumerate(ratings)}
        for group in groups_by_rating(waiting, seats, standings):
            seated = [int(ticket.player_id) for ticket in group]
            [winner] = rng.choices(range(seats), [math.exp(player * step) for player in seated])
            after = rate(Result(winner), [ratings[player] for player in seated])
            for player, rating in zip(seated, after, strict=True):
                ratings[player], asks_at[player] = rating, now + rng.uniform(*SECONDS_AWAY)
                last_met[player] = frozenset(map(str, seated))
            yield list(ratings)


def share_in_order(ratings: Sequence[Rating]) -> float:
    """Of all pairs of players, the share that the leaderboard has the right way round."""
    return fmean(weaker.score < stronger.score for weaker, stronger in combinations(ratings, 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    runs = parser.parse_args().runs
    print("| Seats | The best beats the worst |", *(f"{each} matches each |" for each in MATCHES_EACH))
    for seats, chance in product((2, 4), (0.99, 0.9, 0.65)):
        shares: dict[int, list[float]] = {each * PLAYERS // seats: [] for each in MATCHES_EACH}
        for seed in range(runs):
            for played, ratings in zip(
                range(1, max(shares) + 1), ladder(PLAYERS, chance, seed, seats), strict=False
            ):
                if played in shares:
                    shares[played].append(share_in_order(ratings))
        print(f"| {seats} | {chance:.0%} |", *(f"{fmean(each):.0%} |" for each in shares.values()))


if __name__ == "__main__":
    main()
