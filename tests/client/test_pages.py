"""Runs the examples of the pages on bots and the SDK, and holds their tables to the code."""

import re
from dataclasses import fields as fields_of
from importlib import import_module

import pytest

from arbiter_client import BlockingClient, Client, play_locally
from tests.test_docs import blocks, shell, text_of

PAGES = [
    "docs/bots.md#What a bot sees",
    "docs/sdk.md",
    *(
        f"docs/bots.md#{step}"
        for step in ("1. Write it", "3. Test it", "5. Enter it in a competition", "6. Play it on a server")
    ),
    "docs/remote-bots.md#Stdio bots",
    "docs/look-ahead.md",
    "docs/frontends.md#The lobby",
]
VIEWS, SDK = map(text_of, PAGES[:2])


def examples(language):
    return [block for page in PAGES for block in blocks(page, language)]


def table(page, heading):
    """The cells of the table whose first heading is `heading`."""
    rows = page.partition(f"\n| {heading} |")[2].partition("\n\n")[0].splitlines()[2:]
    return [row.split("|")[1:-1] for row in rows]


def names_in(cell):
    return re.findall(r"`([\w.]+)", cell)


def test_every_example_runs(start_process, tmp_path):
    address = start_process().address
    script = [f"export ARBITER_ADDRESS={address}"]
    for code in examples("python"):
        name = code.splitlines()[0].removeprefix("# ")
        (tmp_path / name).write_text(code.replace("127.0.0.1:50051", address))
        script.append(f"python {name}")
    printed = shell("\n".join(script + examples("sh")), tmp_path)
    for line in (
        "hand 1 starter 0",
        "seat [01] wins",
        "ann invites you",
        r"connected seats: \[0\]",
        "one rematch: True",
        r"end \w+ \w+",
        "(won|lost) [0-9a-f]{64}",
        "FAILED_PRECONDITION MATCH_OVER .*",
        r"match \w+ seat \d (won|lost) commitment \w+ entropy \w+",
    ):
        assert re.search(f"^{line}$", printed, re.MULTILINE), line


def test_the_page_lists_exactly_the_public_names():
    listed = {names_in(module)[0]: sorted(names_in(names)) for module, names in table(SDK, "Module")}
    assert len(listed) == 3
    for name, names in listed.items():
        module = import_module(name)
        assert names == sorted(module.__all__)
        assert all(hasattr(module, each) for each in names)


def test_the_page_lists_exactly_the_methods_of_both_clients():
    listed = {names_in(method)[0] for method, _ in table(SDK, "Method")}
    assert listed == {name for name in vars(Client) if name[0] != "_"}
    assert listed - {"channel"} == {name for name in vars(BlockingClient) if name[0] != "_"}


def test_a_view_has_every_field_that_the_page_gives_it():
    for game, heading in ("color-clash", "`ColorClashView`"), ("clash", "`ClashView`"):
        fields = [name for names, _ in table(VIEWS, heading) for name in names_in(names)]

        class Reads:
            def act(self, view, fields=fields):
                raise LookupError([name for name in fields if not hasattr(view, name)])

        with pytest.raises(LookupError, match=r"^\[\]$"):
            play_locally(game, [Reads, Reads])
        assert fields


def test_the_page_gives_every_public_event_with_its_fields():
    public = {
        names_in(module)[0]: names_in(names.partition("events")[2]) for module, names in table(SDK, "Module")
    }
    listed = {
        names_in(module)[0]: re.findall(r"`(.*?)`", events) for module, events in table(VIEWS, "Import from")
    }
    assert listed.keys() == public.keys()
    for module, names in public.items():
        events = [getattr(import_module(module), name) for name in names]
        spelled = {
            f"{each.__name__}({', '.join(field.name for field in fields_of(each))})" for each in events
        }
        assert set(listed[module]) == spelled
