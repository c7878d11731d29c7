"""What a folder's tournament began with, and why a run cannot resume it, in the words of the options."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

from arbiter.tournament.plan import Plan


@dataclass(frozen=True, repr=False)
class Beginning:
    """It is stored as JSON, so a field keeps its name."""

    plan: Plan
    # Setup.text
    setup: str
    seed: str
    # By entrant's name, a hash of each Python bot's file.
    files: dict[str, str]


def differences(stored: Beginning, wanted: Beginning) -> Iterator[str]:
    old, new = stored.plan, wanted.plan
    if stored.setup != wanted.setup:
        yield "its game, settings or catalog differ"
    if old.entrants != new.entrants:
        yield "its bots are " + ", ".join(f"{entrant.name}={entrant.source}" for entrant in old.entrants)
    for was, now in zip(_as_options(old), _as_options(new), strict=True):
        if was != now:
            yield f"it began with {was}, and this run has {now}"
    # For any field of a plan that the lines above do not name.
    if old != new:
        yield "its terms differ"
    if stored.seed != wanted.seed:
        yield "its seed differs"
    for name, digest in stored.files.items():
        if wanted.files.get(name) != digest:
            yield f"the file of {name} has changed since it began"


def _as_options(plan: Plan) -> Iterator[str]:
    """Those that change the default of `--matches` come before it."""
    test = plan.sprt
    yield f"--system {plan.system}"
    yield "--sprt {} {} --sprt-errors {} {}".format(*map(float, astuple(test))) if test else "no --sprt"
    yield f"--matches {plan.matches}"
    yield f"--seats {plan.seats}"
    yield f"--rounds {plan.rounds}" if plan.rounds else "no --rounds"
    yield "--duplicate" if plan.duplicate else "--no-duplicate or --sandbox"
    yield "--same-deals" if plan.same_deals else "no --same-deals"
    yield "--luck" if plan.luck else "no --luck"
    yield f"--decision-time {plan.decision_ms / 1000}"
