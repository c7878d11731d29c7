"""Each reader of users' files, with good samples, for tests/test_damaged_files.py and scripts/fuzz.py.

A reader takes a path. It may refuse the file in one line, and any other exception is a fault.
"""

import json
from contextlib import suppress
from pathlib import Path

import click

from arbiter.cards import catalog_csv, catalog_json, read_catalog, read_deck, read_line_up
from arbiter.cli.options.key_file import read_operator_keys, read_secrets
from arbiter.cli.options.record_file import read_verified
from arbiter.cli.tournament.command import command as tournament_command
from arbiter.cli.tournament.file import merged_file
from arbiter.cli.tournament.options import Options
from arbiter.core.refusal import Refusal
from arbiter.games.clash.decks.catalog import Catalog, built_in_catalog
from arbiter.match.inputs import Leave, dump_input, load_input
from arbiter.match.record import record_of
from arbiter.match.referee import Referee
from arbiter.reports.replay.terminal import replay_text
from arbiter.wire.record import record_to_json
from tests.records import played

# Values that readers tend to trip on.
AWKWARD = [
    *rb'"\ud800" "\u001b[2J" "a\nb" "" null true [] {} [[]] [null] {"a":1} NaN inf 1e999 -1 0.5'.split(),
    *(
        b"9" * 30,
        b"9" * 5000,
        b"[" * 2000,
        b"\0",
        b"\xff",
        b"\x1b",
        b"\n",
        b'"',
        "\xb2".encode(),
    ),
]
_CARDS = Catalog(list(built_in_catalog())[:2])
_RECORDS = played(then=Leave(1, note="bored"), after=3), played("clash")
_TOML = """bots = ["a = random", "strategist"]
system = "swiss"
matches = 4
rounds = 1
seed = "cup"
decision-time = "500ms"
out = "cup"
[settings]
hands_to_win = 3
"""
_CLASH_TOML = """game = "clash"
bots = ["random", "search"]
sprt = [0, 10]
sprt_errors = [0.05, 0.1]
settings = {format = "standard"}
"""


def _cards(path):
    with suppress(Refusal):
        read_deck(path, _CARDS)
    with suppress(Refusal):
        read_line_up(path, _CARDS)
    catalog = read_catalog(path)
    for export in catalog_csv, catalog_json:
        path.write_bytes(export(catalog).encode())
        assert read_catalog(path) == catalog


def _toml(path):
    context = tournament_command.make_context("tournament", [str(path)])
    with context, merged_file(path, context) as values:
        Options(**values).context()


def _record(path):
    with path.open("rb") as file:
        text = replay_text(*read_verified(file)[1:])
    assert "\x1b" not in text


def _keys(path):
    secrets = read_secrets(path)
    assert read_operator_keys(path).keys() == set(secrets)


def _inputs(path):
    for record in _RECORDS:
        referee, game = Referee(record.header), record.header.setup.game
        for line in path.read_bytes().decode(errors="replace").split("\n"):
            with suppress(ValueError, Refusal):
                referee.play([load_input(line, game)])
        for entry in referee.inputs:
            line = dump_input(entry, game)
            assert dump_input(load_input(line, game), game) == line
        if referee.result:
            record_to_json(record_of(referee)).encode()


def _lines(record):
    return "\n".join(dump_input(entry, record.header.setup.game) for entry in record.inputs)


READERS = {
    "cards": (_cards, [catalog_csv(_CARDS), catalog_json(_CARDS), '[{"id": "a", "traits": {"hp": 2}}, "b"]']),
    "toml": (_toml, [_TOML, _CLASH_TOML]),
    "records": (_record, [json.dumps(json.loads(record_to_json(record))) for record in _RECORDS]),
    "keys": (_keys, [f"# ann\n{'k' * 24}  # since May\n\n{'0a' * 20}\n"]),
    "inputs": (
        _inputs,
        [
            *map(_lines, _RECORDS),
            'claim 0 ["ann", "p1"]\njoin 1 a1b2\nrestart-clock 1\ntimeout 1 0 1\nabort idle',
        ],
    ),
}


def read_or_refuse(name: str, data: bytes, path: Path) -> None:
    path.write_bytes(data)
    try:
        READERS[name][0](path)
    except (Refusal, click.ClickException, OSError) as error:
        assert "\n" not in str(error), f"not one line: {str(error)[:300]!r}"
