"""Files that are built to exhaust memory or to act on a terminal."""

import json
import os
import resource
import subprocess

import pytest

from arbiter.wire.record import record_to_json
from tests.client.commands import run
from tests.offline.runs import ARBITER
from tests.records import played

RECORD = '{"formatVersion": 1, %s}'
HUGE = {
    "dotted key": ("tournament", lambda: "a" + ".a" * 20_000 + " = 1", "nested over 16 deep"),
    "many keys": ("tournament", lambda: "".join(f"k{n}{'.a' * 14}=1\n" for n in range(25_000)), "dots"),
    "empty inputs": ("verify", lambda: RECORD % f'"inputs": [{"{}," * 21_000_000}{{}}]', "2,000,000 values"),
    "wide string": ("verify", lambda: RECORD % f'"log": ["\N{FIRE}{"a" * 63_000_000}"]', "a string of over"),
}


def refusal_under_a_gigabyte(*arguments):
    ran = subprocess.run(
        [*ARBITER, *map(str, arguments)],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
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
        ("verify", RECORD % '"inputs": [{"abort": {"cause": 1e999}}]', "infinity"),
        ("verify", RECORD % '"inputs": [{"abort": {"cause": true}}]', "Bool value"),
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
