"""What a folder's tournament began with, and why a run cannot resume it, in the words of the options."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, field, replace
from hashlib import sha256
from typing import Final

from arbiter.core.randomness import seed_from_text
from arbiter.entrants.fingerprint import Fingerprint
from arbiter.offline.admission import only
from arbiter.offline.job import JobContext
from arbiter.tournament.plan import Kind, Plan

DATABASE: Final = "tournament.db"


@dataclass(frozen=True, repr=False)
class Beginning:
    """It is stored as JSON, so a field keeps its name."""

    plan: Plan
    # Setup.text
    setup: str
    seed: str
    # By entrant's name, a hash of each Python bot's file.
    files: dict[str, str]
    sandboxed: bool = False
    # What the deals come from, if that is not `seed`.
    private_seed: str = ""
    # As in a Field. Releases 1.0 and 1.1 kept no code.
    code: dict[str, Fingerprint] | None = None
    broken: dict[str, str] = field(default_factory=dict)

    @property
    def secret(self) -> bytes:
        return seed_from_text(self.private_seed or self.seed)

    @classmethod
    def of(cls, context: JobContext, seed: str) -> "Beginning":
        files = {
            program.entrant.name: sha256(program.code).hexdigest()
            for program in context.programs.values()
            if program.code is not None
        }
        return cls(context.plan, context.setup_text, seed, files, bool(context.sandbox))


def as_begun(context: JobContext, stored: Beginning, is_over: bool) -> JobContext:
    """Takes what the options leave open from the folder, unless a user's bot would then meet a deal again."""
    plan, old = context.plan, stored.plan
    could_remember = old.duplicate and not old.same_deals and any(e.kind is Kind.PYTHON for e in old.entrants)
    if plan.duplicate is None and (is_over or not could_remember):
        plan = replace(plan, duplicate=old.duplicate)
    if stored.code is not None:
        return replace(context, plan=plan)
    # Release 1.1 passed over zips and the like, and gave some files other names.
    known = {(each.source, each.folder): each for each in old.entrants}
    entrants = tuple(known.get((e.source, e.folder), e) if e.entry else e for e in plan.entrants)
    programs = {number: replace(each, entrant=entrants[number]) for number, each in context.programs.items()}
    context = replace(context, plan=replace(plan, entrants=entrants), programs=programs)
    return only(
        context, [each for each in entrants if each in old.entrants or not (each.entry and each.folder)]
    )


def differences(stored: Beginning, wanted: Beginning) -> Iterator[str]:
    old, new = stored.plan, wanted.plan
    if stored.setup != wanted.setup:
        yield "its game, settings or catalog differ"
    if old.entrants != new.entrants:
        yield "its bots are " + ", ".join(f"{entrant.name}={entrant.source}" for entrant in old.entrants)
    if old.duplicate and new.duplicate is None:
        needed = "--duplicate --no-sandbox" if wanted.sandboxed else "--duplicate"
        yield f"it began with duplicate deals for Python bots, which now need {needed}"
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
    if stored.code is not None and wanted.code is not None:
        if stored.sandboxed != wanted.sandboxed:
            yield "it began with " + ("--sandbox" if stored.sandboxed else "--no-sandbox")
        for name in sorted(stored.code.keys() | wanted.code.keys()):
            yield from _changes(
                name, *(each.get(name, Fingerprint({})) for each in (stored.code, wanted.code))
            )


def _changes(name: str, old: Fingerprint, new: Fingerprint) -> Iterator[str]:
    before, after = old.code | old.data, new.code | new.data
    # New data may be what the bot has written.
    for path in sorted(before.keys() | new.code.keys()):
        if before.get(path) != after.get(path):
            what = f"{path}, which {name} uses, has" if path else f"the files of {name} have"
            yield f"{what} changed since it began"


def _as_options(plan: Plan) -> Iterator[str]:
    """Those that change the default of `--matches` come before it."""
    test = plan.sprt
    yield f"--system {plan.system}"
    yield "--sprt {} {} --sprt-errors {} {}".format(*map(float, astuple(test))) if test else "no --sprt"
    yield f"--matches {plan.matches}"
    yield f"--seats {plan.seats}"
    yield f"--rounds {plan.rounds}" if plan.rounds else "no --rounds"
    yield {True: "--duplicate", False: "--no-duplicate", None: "no --duplicate"}[plan.duplicate]
    yield "--same-deals" if plan.same_deals else "no --same-deals"
    yield "--luck" if plan.luck else "no --luck"
    yield f"--decision-time {plan.decision_ms / 1000}"
