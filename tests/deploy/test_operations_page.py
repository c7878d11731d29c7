"""Holds docs/operations.md to the server."""

import asyncio
import os
import re
import sys
from pathlib import Path

import pytest

from arbiter.cli.serve.command import command as serve
from tests.deploy.files import ROOT, read_yaml
from tests.postgres import postgres_program
from tests.servers import OPERATOR_KEY, refused

PAGE = (ROOT / "docs/operations.md").read_text()
KEYS, SQLITE_BACKUP, POSTGRES_BACKUP = re.findall(r"^```sh\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


def rows(start):
    return [line.split("|")[1:-1] for line in PAGE.splitlines() if line.startswith(f"| `{start}")]


def quoted(cell):
    return re.findall("`([^`]*)`", cell)


async def shell(script, folder, path="", **variables):
    variables["PATH"] = os.pathsep.join(filter(None, [path, str(Path(sys.executable).parent), os.defpath]))
    process = await asyncio.create_subprocess_exec("sh", "-euc", script, cwd=folder, env=variables)
    assert await process.wait() == 0


def test_the_settings_are_the_flags_of_serve_with_their_variables_and_defaults():
    listed = {quoted(flag)[0]: quoted(variable + default) for flag, variable, default, _ in rows("--")}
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
        quoted(name)[0]: (kind.strip(), set(quoted(labels))) for name, kind, labels, _ in rows("arbiter_")
    } == real


def test_every_alert_has_its_advice():
    [group] = read_yaml("prometheus/rules.yml")["groups"]
    advised = [name for names, _ in rows("Arbiter") for name in quoted(names)]
    assert advised == [rule["alert"] for rule in group["rules"] if "alert" in rule]


async def test_the_keys_example_issues_a_key_that_works(start_server, tmp_path):
    server = await start_server(operator_keys=(OPERATOR_KEY,))
    (tmp_path / "keys").write_text(OPERATOR_KEY)
    await shell(KEYS, tmp_path, ARBITER_ADDRESS=server.address)
    assert not (await server.ListMyMatches((tmp_path / "ann.key").read_text().strip())).matches


@pytest.mark.parametrize("fixture", ["store_url", "postgres_url"])
async def test_a_backup_of_a_running_server_restores_a_match_that_plays_on(
    request, start_server, tmp_path, fixture
):
    store = request.getfixturevalue(fixture)
    server = await start_server(store)
    match_id, tokens = await server.create()
    await server.move(match_id, tokens)
    if fixture == "store_url":
        restored = f"sqlite:///{tmp_path}/backup.db"
        await shell(SQLITE_BACKUP, tmp_path, STORE=store)
    else:
        restored = request.getfixturevalue("postgres").create_database()
        programs = str(Path(postgres_program("pg_dump")).parent)
        await shell(POSTGRES_BACKUP, tmp_path, programs, STORE=store, EMPTY_STORE=restored)
    twin = await start_server(restored)
    assert await twin.move(match_id, tokens) == await server.move(match_id, tokens)
    assert (await twin.create())[0] != match_id
