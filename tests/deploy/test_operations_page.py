"""Holds docs/operations.md, and the reference pages behind it, to the server."""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

from arbiter.cli.serve.command import command as serve
from tests.deploy.files import ROOT, read_yaml
from tests.postgres import postgres_program
from tests.programs import require
from tests.rpc.web.callers import ANY_PORT
from tests.servers import OPERATOR_KEY, Client, eventually, refused
from tests.test_docs import blocks, text_of

PAGE = text_of("docs/operations.md")
FIRST_STEPS, RUNBOOK, SQLITE_BACKUP, POSTGRES_BACKUP = blocks("docs/operations.md", "sh")


def rows(page, start):
    return [line.split("|")[1:-1] for line in text_of(page).splitlines() if line.startswith(f"| `{start}")]


def quoted(cell):
    return re.findall("`([^`]*)`", cell)


async def shell(script, folder, path="", **variables):
    variables["PATH"] = os.pathsep.join(filter(None, [path, str(Path(sys.executable).parent), os.defpath]))
    process = await asyncio.create_subprocess_exec(
        "sh", "-euc", script, cwd=folder, env=variables, stdout=asyncio.subprocess.PIPE
    )
    output, _ = await process.communicate()
    assert process.returncode == 0
    return output.decode()


def test_the_settings_are_the_flags_of_serve_with_their_variables_and_defaults():
    flags = rows("docs/configuration.md", "--")
    listed = {quoted(flag)[0]: quoted(variable + default) for flag, variable, default, _ in flags}
    assert listed == {
        option.opts[0]: [option.envvar, *[option.default] * isinstance(option.default, str)]
        for option in serve.params
    }


async def test_the_metrics_are_those_of_the_registry_with_their_types_and_labels(server):
    with refused("MATCH_NOT_FOUND"):
        await server.view("missing")
    real = {
        family.name + "_total" * (family.type == "counter"): (
            family.type,
            {label for sample in family.samples for label in sample.labels} - {"le"},
        )
        for family in server.replica.metrics.registry.collect()
        if not family.name.startswith("process_")
    }
    assert {
        quoted(name)[0]: (kind.strip(), set(quoted(labels)))
        for name, kind, labels, _ in rows("docs/monitoring.md", "arbiter_")
    } == real


def test_every_alert_has_its_advice():
    [group] = read_yaml("prometheus/rules.yml")["groups"]
    advised = [name for names, _ in rows("docs/monitoring.md", "Arbiter") for name in quoted(names)]
    assert sorted(advised) == sorted(rule["alert"] for rule in group["rules"] if "alert" in rule)


def test_the_events_are_those_that_the_server_logs():
    logged = {"match lost", "match rewound"}
    for package in "cli/serve", "rpc", "runtime", "server", "store":
        for path in (ROOT / "arbiter" / package).rglob("*.py"):
            logged.update(re.findall(r'(?:log\.\w+|self\._write)\(\s*"([^"]+)"', path.read_text()))
    table = PAGE.partition("| Event |")[2].partition("\n\n")[0]
    assert {event for row in table.splitlines()[2:] for event in quoted(row.split("|")[1])} == logged


async def test_the_runbook_tells_an_absent_a_late_and_a_locked_out_player_apart(start_process, tmp_path):
    (tmp_path / "keys").write_text(OPERATOR_KEY)
    process, jq = start_process("--operator-keys", tmp_path / "keys"), require("jq", "apt-get install jq")

    async def lose(client, how):
        """Gives the runbook's output for a player of seat 0 who loses on time."""
        made = await client.CreatePlayer(OPERATOR_KEY)
        player, key = made.player.id, made.key
        seats, clock = [{"playerId": player}, {"houseBot": "random"}], {"decisionMs": 100}
        match_id, _ = await client.create(OPERATOR_KEY, seats, clock=clock, waitForJoins=True)
        if how != "Absent":
            watch = client.WatchMatch(key, matchId=match_id)
            await watch.read()
        if how == "Locked out":
            [old] = (await client.ListKeys(OPERATOR_KEY, playerId=player)).keys
            new = await client.IssueKey(OPERATOR_KEY, playerId=player)
            await client.RevokeKey(OPERATOR_KEY, playerId=player, keyId=old.id)
            await client.JoinMatch(new.key, matchId=match_id)
        else:
            await client.JoinMatch(key, matchId=match_id)

        async def is_over():
            return (await client.view(match_id)).HasField("result")

        await eventually(is_over)
        if how != "Absent":
            with refused("MATCH_OVER" if how == "Late" else "WRONG_TOKEN"):
                await client.SubmitAction(key, matchId=match_id, decision=1, action={"move": "MOVE_DRAW"})
        variables = {"MATCH": match_id, "PLAYER": player, "ARBITER_ADDRESS": process.address}
        return player, await shell(RUNBOOK, tmp_path, str(Path(jq).parent), **variables)

    table = PAGE.partition("| The log has |")[2].partition("\n\n")[0]
    signs = {row.split("|")[2].strip(): row.split("|")[1] for row in table.splitlines()[2:]}
    async with Client(process.address) as client:
        outputs = await asyncio.gather(*(lose(client, how) for how in signs))
    stories = {}
    for how, (player, output) in zip(signs, outputs, strict=True):
        assert f"seat 0: player {player}" in output and "; seat 0 left: timeout" in output
        lines = [json.loads(line)[1:4] for line in output.splitlines() if line.startswith("[")]
        assert lines.index(["seat timed out", 0, None]) < lines.index(["seat left", 0, "timeout"])
        telling = [line for line in lines if line[0] in ("stream opened", "key revoked", "refused")]
        stories[how] = [reason or event for event, _, reason in telling]
        assert {reason for _, _, reason in telling if reason} <= set(quoted(signs[how]))
    assert stories == {
        "Absent": [],
        "Late": ["stream opened", "MATCH_OVER"],
        "Locked out": ["stream opened", "key revoked", "WRONG_TOKEN", "WRONG_TOKEN"],
    }


async def test_the_first_steps_find_the_server_ready_and_play_with_a_new_key(start_server, tmp_path):
    server = await start_server(operator_keys={OPERATOR_KEY: ""}, metrics=ANY_PORT)
    (tmp_path / "keys").write_text(f"admin: {OPERATOR_KEY}")
    script = FIRST_STEPS.replace("127.0.0.1:9464", str(server.addresses["metrics"]))
    curl = require("curl", "apt-get install curl")
    output = await shell(script, tmp_path, str(Path(curl).parent), ARBITER_ADDRESS=server.address)
    assert re.match(r"SERVING\nmatch \w+ seat \d (won|lost)", output)


async def test_a_backup_of_a_running_server_restores_a_match_that_plays_on(
    request, start_server, tmp_path, url
):
    server = await start_server(url)
    match_id, tokens = await server.create()
    await server.move(match_id, tokens)
    if url.startswith("sqlite"):
        restored = f"sqlite:///{tmp_path}/backup.db"
        await shell(SQLITE_BACKUP, tmp_path, STORE=url)
    else:
        restored = request.getfixturevalue("postgres").create_database()
        programs = str(Path(postgres_program("pg_dump")).parent)
        await shell(POSTGRES_BACKUP, tmp_path, programs, STORE=url, EMPTY_STORE=restored)
    twin = await start_server(restored)
    assert await twin.move(match_id, tokens) == await server.move(match_id, tokens)
    assert (await twin.create())[0] != match_id
