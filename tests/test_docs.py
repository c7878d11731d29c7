"""Holds the manual to the product. Pages on bots, frontends and operations have their own tests."""

import asyncio
import json
import os
import re
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from arbiter.runtime.limits import Limits
from tests.cli.test_verify import ENTROPY, played  # noqa: F401
from tests.programs import require
from tests.records import record_from_json

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def text_of(page):
    """A page, or with `page#Heading` one section of it."""
    path, _, heading = str(page).partition("#")
    text = (ROOT / path).read_text(encoding="utf-8")
    return text.split(f"\n## {heading}\n")[1].partition("\n## ")[0] if heading else text


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def shell(script, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    ran = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": path, "TOKEN": ""},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=150,
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)([^)\s]+)\)", text_of(page))
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(linked), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_every_guarantee_names_a_test_that_exists():
    named = re.findall(r"`([\w/]+\.py)::(\w+)`", text_of("docs/guarantees.md"))
    assert len(named) == len(
        re.findall(r"^\| (?!Guarantee|---)", text_of("docs/guarantees.md"), re.MULTILINE)
    )
    assert not [name for file, name in named if f"def {name}(" not in text_of(f"tests/{file}")]


def test_the_limits_page_has_every_named_limit_and_its_default():
    rows = re.findall(r"\| ([\d,]+) \| `(\w+)` \|", text_of("docs/limits.md"))
    assert {name: int(number.replace(",", "")) for number, name in rows} == asdict(Limits())


def test_the_verification_pages_program_checks_real_records(played):  # noqa: F811
    program, clash_setup = blocks("docs/verification.md", "python")
    for_clash = re.sub(r"^setup = .*", lambda _: clash_setup, program, flags=re.MULTILINE)

    def check(source, record):
        command = (
            sys.executable,
            "-I",
            "-c",
            f"import sys; sys.modules['arbiter'] = None\n{source}",
            played.key,
        )
        return subprocess.run(command, input=json.dumps(record), text=True, capture_output=True)

    for source, record, entropy in (program, played.record, ENTROPY), (for_clash, played.battle, ["", ""]):
        header = record_from_json(json.dumps(record).encode()).header
        seed = header.seed(dict(enumerate(map(bytes.fromhex, entropy))))
        assert check(source, {"record": record}).stdout == f"{seed.hex()}\n"
    assert "InvalidSignature" in check(program, played.record | {"rated": True}).stderr


def test_the_api_pages_first_match_plays(start_process, tmp_path):
    require("grpcurl", "micromamba install -c conda-forge grpcurl")
    require("jq", "apt-get install jq")
    script = blocks("docs/api.md", "sh")[0]
    assert "seat 1 won" in shell(script.replace("127.0.0.1:50051", start_process().address), tmp_path)


def test_the_readmes_bot_and_commands_run(start_process, tmp_path):
    [bot], [script] = blocks("README.md", "python"), blocks("README.md", "sh")
    (tmp_path / "my_bot.py").write_text(bot)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    output = shell(f"export ARBITER_ADDRESS={start_process().address}\n{script}", tmp_path)
    assert re.search(
        r"my_bot.py.* give or take .*^match \w+ seat 0 (won|lost).*Round 1", output, re.DOTALL | re.MULTILINE
    )


async def test_the_ratings_pages_program_prints_what_the_page_shows(server):
    [program], [shown], printed = blocks("docs/ratings.md", "python"), blocks("docs/ratings.md", "text"), []
    await asyncio.to_thread(
        exec, program.replace("127.0.0.1:50051", server.address), {"print": printed.append}
    )
    assert printed == shown.splitlines()
