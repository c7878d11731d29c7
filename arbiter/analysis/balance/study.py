"""A whole study of one catalog, and of what a patch changed in it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from arbiter.analysis.balance.jobs import Budget, RunJobs, budget_for
from arbiter.analysis.balance.mix import Challenger, Mix, challenge, find_mix
from arbiter.analysis.balance.strength import BATTLES_PER_JOB, Change, Estimate, Strengths, Subject
from arbiter.core.randomness import derive, seed_from_text
from arbiter.games.clash import Catalog, ClashSettings
from arbiter.games.clash.decks.draft import DeckDraft


class Patch(NamedTuple):
    before: "Balance"
    changes: dict[Subject, Change]


@dataclass(frozen=True)
class Balance:
    settings: ClashSettings
    seed: str
    effort: float
    # The random battles behind the strengths.
    battles: int
    elo_per_tier: float
    # A card that fits no legal deck has none, and nor has a link that never formed.
    strengths: dict[Subject, Estimate]
    mix: Mix
    challenger: Challenger
    patch: Patch | None = None


class Study(NamedTuple):
    settings: ClashSettings
    # The same settings with the catalog as it was before a patch.
    against: ClashSettings | None
    seed: str
    effort: float

    @property
    def jobs(self) -> int:
        return sum(self._budget(each).jobs for each in (self.settings, self.against) if each)

    def run(self, run: RunJobs) -> Balance:
        balance, strengths = self._of(self.settings, run)
        if self.against is None:
            return balance
        before, old_strengths = self._of(self.against, run)
        return replace(balance, patch=Patch(before, strengths.changes_from(old_strengths)))

    def _budget(self, settings: ClashSettings) -> Budget:
        return budget_for(len(settings.catalog), self.effort)

    def _of(self, settings: ClashSettings, run: RunJobs) -> tuple[Balance, Strengths]:
        key, budget, playable = seed_from_text(self.seed), self._budget(settings), playable_part(settings)
        strengths = Strengths(playable, budget.sampling_jobs, derive(key, "strengths"), run)
        mix = find_mix(playable, budget, derive(key, "mix"), run)
        balance = Balance(
            settings,
            self.seed,
            self.effort,
            budget.sampling_jobs * BATTLES_PER_JOB,
            strengths.elo_per_tier,
            strengths.estimates(),
            mix,
            challenge(playable, mix, budget, derive(key, "challenge"), run),
        )
        return balance, strengths


def playable_part(settings: ClashSettings) -> ClashSettings:
    """Only the cards that fit some legal deck, by id, so that sorting a spreadsheet changes nothing."""
    cards = [card for card in settings.catalog if DeckDraft(settings.catalog, settings.format).offer(card)]
    return replace(settings, catalog=Catalog(sorted(cards, key=lambda card: card.id)))
