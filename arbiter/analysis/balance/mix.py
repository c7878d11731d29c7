"""The best decks, as a mix: each round adds decks that beat the mix so far, and weighs them all again."""

from collections import Counter
from functools import partial
from typing import Final, NamedTuple

import numpy as np
from scipy import optimize, special

from arbiter.analysis.balance.climbing import Gauntlet, climb, leads, opponents_from
from arbiter.analysis.balance.jobs import CHALLENGE_ROUNDS, CLIMBS, Budget, RunJobs
from arbiter.analysis.balance.strength import Array
from arbiter.core.randomness import Rng, derive
from arbiter.games.clash import ClashSettings, Deck
from arbiter.games.clash.bots.strategist import linked_deck
from arbiter.games.clash.combat.odds import Odds

# Each deck's weight, heaviest first. They add up to 1.
Mix = dict[Deck, float]

# A deck's weight falls by a factor of e for each 2.5 points of score that it is behind. An exact equilibrium
# of the decks found so far leans on a few of them, and a new deck beats it more easily.
_TEMPERATURE: Final = 0.05
# As a part of the heaviest deck's. A lighter one is left out.
_LEAST_WEIGHT: Final = 0.02
# For each round of the search, how many decks it keeps. It makes CLIMBS, and drops the worst.
_KEPT_PER_ROUND: Final = 12
_PICKING_BATTLES: Final = 10
_SCORING_BATTLES: Final = 40


class Challenger(NamedTuple):
    """The best answer to a mix that a new search found."""

    deck: Deck
    # From battles that had no part in choosing it.
    odds: Odds


def find_mix(settings: ClashSettings, budget: Budget, key: bytes, run: RunJobs) -> Mix:
    rng = Rng(key)
    decks: list[Deck] = []
    mixes: list[Mix] = []
    table = np.zeros((0, 0))
    found = [linked_deck(settings.catalog, settings.format, rng) for _ in range(CLIMBS)]
    for number in range(budget.rounds + 1):
        decks, table = _joined(settings, decks, table, found, derive(key, f"table/{number}"), run)
        weights = equilibrium(table)
        best_first = np.argsort(-weights, kind="stable")[: _KEPT_PER_ROUND * budget.rounds]
        decks, table = [decks[place] for place in best_first], table[np.ix_(best_first, best_first)]
        mixes.append(dict(zip(decks, weights[best_first].tolist(), strict=True)))
        if number < budget.rounds:
            # One climb starts afresh, in case the decks so far are all of a kind.
            starts = [rng.choice(decks[: 1 + len(decks) // 2]) for _ in range(CLIMBS - 1)]
            starts.append(linked_deck(settings.catalog, settings.format, rng))
            found = _climbs(settings, mixes[-1], starts, budget, derive(key, f"climbs/{number}"), run)
    # Each round's mix has weaknesses of its own, so a blend is harder to beat than the last alone.
    return _blend(mixes[-1 - budget.rounds // 4 :])


def challenge(settings: ClashSettings, mix: Mix, budget: Budget, key: bytes, run: RunJobs) -> Challenger:
    """Searches harder than the mix's rounds did: the best few climbs go on, judged by ever more battles."""

    def gauntlet(size: int, label: str) -> Gauntlet:
        battles, own_key = size * budget.battles, derive(key, label)
        return Gauntlet(settings, opponents_from(mix, battles, own_key), own_key)

    starts = opponents_from(mix, CLIMBS, key)
    for number in range(CHALLENGE_ROUNDS):
        harder = budget._replace(battles=(number + 1) * budget.battles, swings=(number + 1) * budget.swings)
        found = _climbs(settings, mix, starts, harder, derive(key, f"climbs/{number}"), run)
        picking = gauntlet(_PICKING_BATTLES, f"picking/{number}")
        scores = {deck: picking.odds(deck).score for deck in dict.fromkeys(found + starts)}
        ranked = sorted(scores, key=lambda deck: -scores[deck])
        leaders = ranked[: max(2, CLIMBS >> (number + 1))]
        starts = [leaders[place % len(leaders)] for place in range(CLIMBS)]
    return Challenger(ranked[0], gauntlet(_SCORING_BATTLES, "scoring").odds(ranked[0]))


def shares_of(mix: Mix) -> dict[str, float]:
    """By card, the chance that a deck drawn from the mix has it."""
    shares: Counter[str] = Counter()
    for deck, weight in mix.items():
        shares.update(dict.fromkeys([card.card_id for card in deck.cards], weight))
    return dict(shares)


def equilibrium(table: Array) -> Array:
    """The logit equilibrium of a symmetric game, where `table` has each row's lead over each column."""

    def gap(logits: Array) -> tuple[float, Array]:
        """What a smoothed best reply gains on the mix, and its gradient. It is 0 only at the equilibrium."""
        log_weights = special.log_softmax(logits)
        weights = np.exp(log_weights)
        gains = table @ weights / _TEMPERATURE
        slopes = special.softmax(gains) @ table / _TEMPERATURE + log_weights
        return special.logsumexp(gains) + weights @ log_weights, weights * (slopes - weights @ slopes)

    solved = optimize.minimize(
        gap, np.zeros(len(table)), jac=True, method="L-BFGS-B", options={"maxiter": 300}
    )
    weights: Array = special.softmax(solved.x)
    return weights


def _joined(
    settings: ClashSettings, decks: list[Deck], table: Array, found: list[Deck], key: bytes, run: RunJobs
) -> tuple[list[Deck], Array]:
    """The decks and their table, with those of `found` that are new."""
    new = [deck for deck in dict.fromkeys(found) if deck not in decks]
    old, decks = len(decks), decks + new
    parts = run([partial(leads, settings, decks[n::CLIMBS], new, derive(key, str(n))) for n in range(CLIMBS)])
    table = np.pad(table, (0, len(new)))
    for first, part in enumerate(parts):
        for row, row_leads in zip(range(first, len(decks), CLIMBS), part, strict=True):
            table[row, old:] = row_leads
    upper = np.triu(table, 1)
    return decks, upper - upper.T


def _climbs(
    settings: ClashSettings, mix: Mix, starts: list[Deck], budget: Budget, key: bytes, run: RunJobs
) -> list[Deck]:
    jobs = []
    for number, start in enumerate(starts):
        own_key = derive(key, str(number))
        opponents = opponents_from(mix, budget.battles, own_key)
        jobs.append(partial(climb, settings, start, opponents, budget.swings, own_key))
    return run(jobs)


def _blend(mixes: list[Mix]) -> Mix:
    totals: Mix = {}
    for mix in mixes:
        for deck, weight in mix.items():
            totals[deck] = totals.get(deck, 0) + weight
    ranked = sorted(totals, key=lambda deck: -totals[deck])
    kept = [deck for deck in ranked if totals[deck] >= _LEAST_WEIGHT * totals[ranked[0]]]
    whole = sum(totals[deck] for deck in kept)
    return {deck: totals[deck] / whole for deck in kept}
