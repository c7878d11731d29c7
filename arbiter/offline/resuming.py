"""Why a run cannot resume the tournament that its folder holds, in the words of the options."""

from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

from arbiter.tournament.plan import Plan


def differences(stored: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
    old, new = Plan.load(stored["plan"]), Plan.load(wanted["plan"])
    if stored["setup"] != wanted["setup"]:
        yield "its game, settings or catalog differ"
    if old.entrants != new.entrants:
        yield "its bots are " + ", ".join(f"{entrant.name}={entrant.source}" for entrant in old.entrants)
    for was, now in zip(_as_options(old), _as_options(new), strict=True):
        if was != now:
            yield f"it began with {was}, and this run has {now}"
    # For any field of a plan that the lines above do not name.
    if old != new:
        yield "its terms differ"
    if stored["seed"] != wanted["seed"]:
        yield "its seed differs"
    for name, digest in stored["files"].items():
        if wanted["files"].get(name) != digest:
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
