"""Files that are built to exhaust memory or to act on a terminal."""

import json
import os
import shutil
import sqlite3
import subprocess
import zlib
from contextlib import closing

import pytest

from arbiter.wire.record import record_to_json
from tests.client.commands import run
from tests.offline.runs import ARBITER, HOUSE, result_of
from tests.programs import under_limit
from tests.records import played

RECORD = '{"formatVersion": 1, %s}'
HUGE = {
    "dotted key": ("tournament", lambda: "a" + ".a" * 20_000 + " = 1", "nested over 16 deep"),
    "many keys": ("tournament", lambda: "".join(f"k{n}{'.a' * 14}=1\n" for n in range(25_000)), "dots"),
    "long keys": ("tournament", lambda: "".join(f"k{n}{'.a' * 99}=1\n" for n in range(500)), "16 deep"),
    "empty inputs": ("verify", lambda: RECORD % f'"inputs": [{"{}," * 21_000_000}{{}}]', "2,000,000 values"),
    "wide string": ("verify", lambda: RECORD % f'"log": ["\N{FIRE}{"a" * 63_000_000}"]', "a string of over"),
}


def refusal_under_a_gigabyte(*arguments):
    ran = subprocess.run(
        [*under_limit("AS", 10**9), *ARBITER, *map(str, arguments)],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert (ran.returncode, ran.stderr.count("\n")) == (1, 1), ran.stderr
    return ran.stderr


@pytest.mark.parametrize(("command", "text", "cause"), HUGE.values(), ids=HUGE)
def test_a_file_that_would_fill_the_memory_is_refused_in_one_line(tmp_path, command, text, cause):
    (tmp_path / "file").write_bytes(text().encode())
    assert cause in refusal_under_a_gigabyte(command, tmp_path / "file")
    (tmp_path / "file").unlink()


@pytest.mark.parametrize(
    "command",
    ["tournament", "verify", "cards --catalog", "keys list --key-file", "keys list --ca", "serve --tls-cert"],
)
def test_a_file_with_no_end_is_refused(command):
    ran = run(*command.split(), "/dev/zero")
    assert ran.exit_code == 1 and ran.stderr.startswith("Error: /dev/zero: ")
    assert " bytes\n" in ran.stderr or " MiB\n" in ran.stderr


def altered(**fields):
    return json.dumps(json.loads(record_to_json(played())) | fields)


@pytest.mark.parametrize(
    ("command", "text", "cause"),
    [
        ("tournament", "[settings" + ".a" * 3000 + "]", "nested over 16 deep"),
        ("tournament", "x" + ' . "a"' * 3000 + "=1", "nested over 16 deep"),
        ("tournament", "bots = " + "[" * 3000, "nested over 16 deep"),
        ("tournament", "settings = " + "{a=" * 99 + "1" + "}" * 99, "nested over 16 deep"),
        ("tournament", r'bots = ["random", "./\u001b[2J"]', r"./\x1b[2J is missing"),
        ("tournament", f'system = "{"x" * 5000}"', "is not one of"),
        ("verify", "[" * 100_000, "nested over 16 deep"),
        ("verify", RECORD % r'"\ud800": 1', r"'\ud800' holds half of a surrogate pair"),
        ("verify", RECORD % r'"\u001b[2J\u202e": 1', r"\x1b[2J\u202e"),
        ("verify", RECORD % '"result": {"abortCause": 1e999}', "infinity"),
        ("verify", RECORD % '"result": {"abortCause": true}', "Bool value"),
        ("verify", altered(log=["\x1b" + "x" * 5000]), "log line 1 is"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_is_one_short_line_of_plain_text(tmp_path, command, text, cause):
    file = tmp_path / "\x1b[31m"
    file.write_text(text)
    ran = run(command, file)
    assert ran.exit_code == 1 and cause in ran.stderr
    assert ran.stderr.removesuffix("\n").isprintable() and len(ran.stderr) < 1100


@pytest.mark.parametrize("text", ["-" * 100_000 + "1", "a" + ".a" * 100_000], ids=["signs", "dots"])
def test_a_bot_file_that_is_too_deep_to_compile_is_refused(tmp_path, text):
    (tmp_path / "bot.py").write_text(text)
    ran = run("tournament", "--bot", tmp_path / "bot.py", "--bot", "random")
    assert (ran.exit_code, ran.stderr.count("\n")) == (1, 1) and "too deeply nested" in ran.stderr


CUP = *HOUSE, "--matches", 4, "--workers", 1


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("cup")
    result_of(*CUP, "--out", out)
    return out


def damaged(finished, tmp_path, change, *values):
    out = shutil.copytree(finished, tmp_path / "cup")
    with closing(sqlite3.connect(out / "tournament.db", isolation_level=None)) as database:
        database.execute(f"UPDATE {change}", values)
        # Whoever makes such a file can make its checksums too.
        database.create_function("checksum", -1, lambda *row: zlib.crc32(ascii(row).encode()))
        database.create_function("crc32", 2, zlib.crc32)
        database.executescript(
            "UPDATE facts SET checksum = checksum(name, json);"
            "UPDATE jobs SET checksum = checksum(number, pairing, first_match, end_match, terms, results);"
            "UPDATE jobs SET inputs_checksum = crc32(inputs, checksum)"
        )
    return out


@pytest.mark.parametrize(
    "change",
    [
        "facts SET json = '[]'",
        "facts SET json = json_remove(json, '$.plan.entrants')",
        "facts SET json = printf('%.100000c', '[')",
        "jobs SET results = '{}'",
        "jobs SET results = json_set(results, '$.winners[0]', 7)",
        "jobs SET results = json_set(results, '$.first', 'x')",
        "jobs SET results = json_set(results, '$.luck', 5)",
        "jobs SET results = json_set(results, '$.thinking[0][0]', 99)",
        "jobs SET results = '[' || replace(printf('%.2000000c', 'x'), 'x', '{},') || '{}]'",
    ],
)
def test_a_damaged_folder_is_refused_whether_it_is_resumed_or_read(finished, tmp_path, change):
    out = damaged(finished, tmp_path, change)
    for options in CUP, ("--record", "t1m1"):
        ran = run("tournament", *options, "--out", out)
        assert (ran.exit_code, ran.stderr.count("\n")) == (1, 1) and "tournament.db is damaged" in ran.stderr


def test_inputs_that_unpack_to_gigabytes_are_refused(finished, tmp_path):
    packer = zlib.compressobj(1)
    first, more = (packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    out = damaged(finished, tmp_path, "jobs SET inputs = ? WHERE first_match = 0", first + more * 2000)
    assert "over 256 MiB" in refusal_under_a_gigabyte("tournament", "--out", out, "--record", "t1m1")
