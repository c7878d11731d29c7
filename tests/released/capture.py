"""`python -m tests.released.capture NAME` keeps what this version promises and stores, in a new folder."""

import asyncio
import gzip
import inspect
import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import click
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from arbiter.bots import HOUSE_BOTS
from arbiter.cli import arbiter as main_command
from arbiter.cli.tournament.command import command as tournament_command
from arbiter.cli.tournament.file import file_keys
from arbiter.core.refusal import Reason
from arbiter.games.color_clash.view import _FIELDS as VIEW_FIELDS
from arbiter.games.color_clash.view import ColorClashView
from arbiter.offline.metrics import _Progress
from arbiter.runtime.limits import Limits
from arbiter.tournament.plan import Sprt, System
from arbiter.tournament.report.outcome import outcome_of
from arbiter.tournament.results import Cause, Fault, Results
from arbiter.tournament.schedule import Schedule
from arbiter.wire.record import read_record, record_to_json
from tests.offline.runs import HOUSE, arbiter, running, wait_for
from tests.servers import OPERATOR_KEY, eventually, serving
from tests.tournament.plans import plan_of

TOURNAMENT = [*HOUSE, "--matches", "3000", "--workers", "1", "--seed", "released"]
DAY = {"decisionMs": 86_400_000}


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


def python_names():
    for name in "arbiter_client", "arbiter_client.color_clash", "arbiter_client.clash":
        module = import_module(name)
        for member in module.__all__:
            yield f"{name}.{member}"
            yield from (f"{name}.{member}.{field}" for field in fields_of(getattr(module, member)))
    sdk = import_module("arbiter_client")
    callables = {"play_locally": sdk.play_locally}
    for client in sdk.Client, sdk.BlockingClient:
        methods = inspect.getmembers(client, inspect.isfunction)
        callables |= {
            f"{client.__name__}.{name}": method
            for name, method in methods
            if name == "__init__" or name[0] != "_"
        }
    for name, function in callables.items():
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
    """The keys of its file and of its result, its causes, and the metrics of a run."""
    yield from (f"tournament file {key}" for key in file_keys(tournament_command))
    yield from (f"tournament cause {cause}" for cause in Cause)
    for terms in {"system": System.SWISS}, {"sprt": Sprt(0, 10)}:
        schedule = Schedule(plan_of(2, 1, **terms))
        schedule.add(Results(0, 0, [0], [1], [Fault(0, 1, Cause.CRASH)]))
        result = outcome_of(schedule, "", "", {}, lambda fixture: "").result
        yield from json_keys(result, "tournament result")
    for metric in _Progress(schedule, "").collect():
        yield f"tournament metric {metric.name} {metric.type} {list(metric.samples[0].labels)}"


def surface(server):
    """Every public name that buf does not hold, one a line."""
    metrics = server.replica.metrics.registry._collector_to_names
    return {
        *commands(main_command, "arbiter"),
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


async def fill_store(server, folder):
    """Leaves every kind of input, and matches in every state. Returns what a user would have kept."""
    player = await server.CreatePlayer(OPERATOR_KEY, name="ann")
    table = await server.CreateTable(
        player.key, colorClash={}, seats=[{}, {"invited": True}], waitForJoins=True
    )
    guest = await server.CreateGuest(name="zoë")
    await server.AcceptInvitation(guest.key, invitationCode=table.invitation_codes[1])
    for key in player.key, guest.key:
        await server.JoinMatch(
            key, matchId=table.match.id, entropy=key[-8:], commitment=table.match.commitment
        )
    await server.finish(table.match.id, [player.key, guest.key])
    timed_out, _ = await server.create(OPERATOR_KEY, clock={"decisionMs": 100})
    battle, _ = await server.create(OPERATOR_KEY, clash={}, seats=[{"houseBot": "strategist"}] * 2)
    aborted, tokens = await server.create(OPERATOR_KEY, seats=3, seed="chosen", clock=DAY)
    server.replica.health.stalled()
    await server.Resign(tokens[1], matchId=aborted)
    await server.AbortMatch(OPERATOR_KEY, matchId=aborted)
    for name, match_id in {
        "color-clash": table.match.id,
        "timeouts": timed_out,
        "clash": battle,
        "aborted": aborted,
    }.items():
        async for _ in server.WatchMatch(matchId=match_id):
            pass
        record = (await server.GetRecord(matchId=match_id)).record
        (folder / f"{name}.record.json").write_text(record_to_json(read_record(record)))

    live, live_tokens = await server.create(OPERATOR_KEY, noSpectators=True)
    for _ in range(9):
        await server.move(live, live_tokens)
    sealed, sealed_tokens = await server.create(OPERATOR_KEY, clash={}, seats=[{}, {"houseBot": "random"}])
    waiting = await server.CreateTable(
        guest.key, colorClash={}, seats=[{"invited": True}, {"houseBot": "random"}]
    )
    remote = await server.CreatePlayer(OPERATOR_KEY, name="remote")
    entrants = [{"houseBot": "random"}, {"houseBot": "strategist"}, {"playerId": remote.player.id}]
    fields = {"colorClash": {}, "matches": 4, "entrants": entrants, "decisionMs": DAY["decisionMs"]}
    tournament = (await server.CreateTournament(OPERATOR_KEY, **fields)).tournament.id
    await server.StartTournament(OPERATOR_KEY, tournamentId=tournament)

    async def half_played():
        return (await server.GetTournament(tournamentId=tournament)).tournament.report.matches == 4

    await eventually(half_played)
    return {
        "live": {
            "id": live,
            "tokens": live_tokens,
            "view": MessageToDict(await server.view(live, live_tokens[0])),
        },
        "sealed": {"id": sealed, "token": sealed_tokens[0]},
        "invitation_code": waiting.invitation_codes[0],
        "player_key": player.key,
        "tournament": {"id": tournament, "key": remote.key},
    }


def pack(database, folder):
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    (folder / f"{database.name}.gz").write_bytes(gzip.compress(database.read_bytes(), mtime=0))


async def capture_store(scratch, folder):
    async with serving(
        f"sqlite:///{scratch}/arbiter.db", operator_keys=(OPERATOR_KEY,), guests=True
    ) as server:
        kept = await fill_store(server, folder)
        (folder / "surface.txt").write_text("\n".join(sorted(surface(server))) + "\n")
    (folder / "kept.json").write_text(json.dumps(kept, indent=2) + "\n")
    pack(scratch / "arbiter.db", folder)


def capture_tournament(scratch, folder):
    def stored():
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"file:{scratch}/cup/tournament.db?mode=ro", uri=True)) as database,
        ):
            return database.execute("SELECT max(first_match) FROM jobs").fetchone()[0] or 0
        return 0

    with running(*TOURNAMENT, "--out", scratch / "cup") as run:
        wait_for(lambda: stored() > 600)
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
    (folder / "t1m2.record.json").write_text(
        arbiter("tournament", "--out", scratch / "cup", "--record", "t1m2").stdout
    )
    pack(scratch / "cup/tournament.db", folder)


if __name__ == "__main__":
    release = Path(__file__).parent / sys.argv[1]
    release.mkdir()
    buf = shutil.which("buf", path=Path(sys.executable).parent)
    subprocess.run(
        [buf, "build", "--exclude-source-info", "--output", release / "contract.binpb"], check=True
    )
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(capture_store(Path(temporary), release))
        capture_tournament(Path(temporary), release)
