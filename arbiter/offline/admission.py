"""Which bots play in a tournament, and from which files. An entry that cannot play is left out and listed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arbiter.core.refusal import invalid_request
from arbiter.entrants.fingerprint import Fingerprint, fingerprint_of
from arbiter.entrants.kinds import load_errors
from arbiter.entrants.misconduct import Misconduct, NoBot, gist_of
from arbiter.entrants.program import Program
from arbiter.entrants.sandbox.private_copies import private_copies
from arbiter.entrants.unpacking import main_file
from arbiter.offline.job import JobContext
from arbiter.tournament.plan import Entrant, Kind


class Field(NamedTuple):
    context: JobContext
    # By name: what each user's bot is made of, and why each entry that is left out cannot play.
    code: dict[str, Fingerprint]
    broken: dict[str, str]


@contextmanager
def gathered(context: JobContext, directory: Path, hidden: Sequence[Path]) -> Iterator[Field]:
    """A bot that is sandboxed or must be unpacked runs from a copy, which holds none of `hidden`."""
    entrants, programs = list(context.plan.entrants), dict(context.programs)
    copied = [number for number, program in programs.items() if program.sandbox or _is_packed(program)]
    code = {entrants[n].name: fingerprint_of(program) for n, program in programs.items() if n not in copied}
    errors: dict[int, Misconduct] = {}
    with private_copies([entrants[n] for n in copied], directory, context.sandbox, hidden) as copies:
        for number, copy in zip(copied, copies.values(), strict=True):
            if isinstance(copy, Misconduct):
                errors[number] = copy
            else:
                programs[number] = replace(programs[number], entrant=copy.entrant)
                entrants[number] = replace(entrants[number], kind=copy.entrant.kind)
                code[copy.entrant.name] = Fingerprint({"": copy.digest})
        if named := [
            f"cannot sandbox {entrants[n].name}: {errors[n]}" for n in errors if not entrants[n].entry
        ]:
            raise invalid_request("\n".join(named))
        context = replace(context, plan=replace(context.plan, entrants=tuple(entrants)), programs=programs)
        yield Field(context, code, {entrants[number].name: error.detail for number, error in errors.items()})


def admit(field: Field, at_once: int, say: Callable[[str], None]) -> Field:
    """Starts each bot once. One that was named for itself and cannot load stays in, and will forfeit."""
    context, entrants = field.context, field.context.plan.entrants
    due = {
        number: program
        for number, program in context.programs.items()
        if (program.entrant.kind is Kind.PYTHON or entrants[number].folder)
        and program.entrant.name not in field.broken
    }
    errors = {entrants[number]: error for number, error in load_errors(due, context.setup, at_once).items()}
    details = field.broken | {entrant.name: error.detail for entrant, error in errors.items()}
    failing = [each for each in entrants if each.name in details]
    lines = [f"{each.name} cannot load: {gist_of(details[each.name])}" for each in failing]
    if any(isinstance(error, NoBot) and not entrant.entry for entrant, error in errors.items()):
        raise invalid_request("\n".join(lines))
    for line in lines:
        say(line)
    return _without(field, {each.name: details[each.name] for each in failing if each.entry})


def readmit(field: Field, broken: dict[str, str]) -> Field:
    """For a tournament that has begun without the entries in `broken`."""
    for name in field.broken.keys() - broken.keys():
        raise invalid_request(f"{name} is not as it was when this tournament began: {field.broken[name]}")
    return _without(field, broken)


def _without(field: Field, broken: dict[str, str]) -> Field:
    playing = [each for each in field.context.plan.entrants if each.name not in broken]
    return Field(only(field.context, playing), field.code, broken)


def only(context: JobContext, entrants: Sequence[Entrant]) -> JobContext:
    """With just those of its entrants."""
    old = map(context.plan.entrants.index, entrants)
    programs = {new: context.programs[number] for new, number in enumerate(old) if number in context.programs}
    return replace(context, plan=replace(context.plan, entrants=tuple(entrants)), programs=programs)


def _is_packed(program: Program) -> bool:
    return bool(program.entrant.folder) and not main_file(Path(program.home))
