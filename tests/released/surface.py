"""The names that a release promises, other than those of its protos."""

import inspect
import io
import re
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import click
from google.protobuf.message import Message

from arbiter.bots import HOUSE_BOTS
from arbiter.cli import arbiter as main_command
from arbiter.cli.tournament.command import command as tournament_command
from arbiter.cli.tournament.file import file_keys
from arbiter.cli.tournament.server.commands import commands as server_tournament_commands
from arbiter.core.refusal import Reason
from arbiter.games.color_clash.view import _FIELDS as VIEW_FIELDS
from arbiter.games.color_clash.view import ColorClashView
from arbiter.offline.metrics import _Progress
from arbiter.reports.tournament.matches import write_matches
from arbiter.runtime.limits import Limits
from arbiter.tournament.plan import Sprt, System
from arbiter.tournament.results import Cause, Fault, ResultBatch
from arbiter.tournament.schedule import Schedule
from tests.tournament.plans import plan_of, shown

SDK_MODULES = [f"arbiter_client{part}" for part in ("", ".color_clash", ".clash", ".envs.color_clash_v0")]
CLASSES_TO_MAKE = {"Client", "BlockingClient", "env", "gym_env"}
CLASSES_TO_CALL = CLASSES_TO_MAKE | {"State", "ColorClashView", "ClashView"}


def commands(command, path):
    yield path
    for option in command.params:
        if isinstance(option, click.Option):
            yield from (f"{path} {name}" for name in [*option.opts, *option.secondary_opts])
            if isinstance(option.type, click.Choice):
                yield from (f"{path} {option.opts[0]} {choice}" for choice in option.type.choices)
            if option.envvar:
                yield f"{path} ${option.envvar}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def fields_of(kind):
    """What a bot may read of a value: its fields and properties, or an enum's members."""
    if not isinstance(kind, type) or issubclass(kind, Message):
        return set()
    names = {name for name, member in vars(kind).items() if type(member) is property}
    names |= {*getattr(kind, "__members__", ())}
    names |= {*inspect.get_annotations(kind)}
    if kind is ColorClashView:
        names |= {*VIEW_FIELDS, "history"}
    return {name for name in names if name[0] != "_"}


def callables_of(name, value):
    """A function of ours, or the public methods of a class of ours."""
    if inspect.isfunction(value):
        yield name, value
    elif name in CLASSES_TO_CALL:
        for method, function in inspect.getmembers(value, inspect.isfunction):
            public = method[0] != "_" or (method == "__init__" and name in CLASSES_TO_MAKE)
            if public and function.__module__.startswith("arbiter"):
                yield f"{name}.{method}", function


def python_names():
    for module in map(import_module, SDK_MODULES):
        for member in module.__all__:
            path, value = f"{module.__name__}.{member}", getattr(module, member)
            yield path
            yield from (f"{path}.{field}" for field in fields_of(value))
            for name, function in callables_of(member, value):
                yield from (f"{name}({parameter})" for parameter in inspect.signature(function).parameters)


def json_keys(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from json_keys(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from json_keys(inner, path)


def tournament_names():
    """The keys of its file and of its result, its causes, its columns, and the metrics of a run."""
    yield from (f"tournament file {key}" for key in file_keys(tournament_command))
    yield from (f"tournament cause {cause}" for cause in Cause)
    for terms in {"system": System.SWISS}, {"sprt": Sprt(0, 10)}, {"luck": True}:
        schedule = Schedule(plan_of(2, 1, **terms))
        schedule.add(
            ResultBatch(0, 0, [0], [1], [Fault(0, 1, Cause.CRASH)], luck=[0.0] if "luck" in terms else [])
        )
        result = shown(schedule).data
        yield from json_keys(result, "tournament result")
    write_matches(schedule, [], header := io.StringIO())
    yield from (f"tournament matches.csv {column}" for column in header.getvalue().strip().split(","))
    for metric in _Progress(schedule, "").collect():
        yield f"tournament metric {metric.name} {metric.type} {list(metric.samples[0].labels)}"


def surface(server):
    """Every public name that buf does not hold, one a line."""
    metrics = server.replica.metrics.registry._collector_to_names
    return {
        *commands(main_command, "arbiter"),
        *commands(server_tournament_commands, "arbiter tournament"),
        *python_names(),
        *tournament_names(),
        *(f"reason {reason.name} {reason.code.name}" for kind in Reason.__subclasses__() for reason in kind),
        *(f"limit {name}" for name in asdict(Limits())),
        *(f"house bot {game} {name}" for game, bots in HOUSE_BOTS.items() for name in bots),
        *(
            f"metric {one._name} {one._type} {list(one._labelnames)}"
            for one in metrics
            if hasattr(one, "_name")
        ),
    }


def documented(names, root=Path(__file__).parents[2]):
    """Leaves out the Python attributes and parameters that the manual does not name, which may change."""
    pages = [root / "README.md", *(root / "docs").glob("*.md")]
    manual = "".join(page.read_text() for page in pages if page.name != "architecture.md")
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))
    words = set(re.findall(r"\w+", code))

    def is_shown(name):
        if not re.match(r"arbiter_client\.|[\w.]+\(", name):
            return True
        # An enum's members have the rulebook's names.
        word = re.findall(r"\w+", name)[-1]
        return word.isupper() or (word in words and word not in ("self", "fields"))

    return set(filter(is_shown, names))
