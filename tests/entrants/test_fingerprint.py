import sys

import pytest

from arbiter.entrants.fingerprint import changed, fingerprint_of
from arbiter.entrants.loading import code_of
from arbiter.entrants.program import Program
from arbiter.entrants.references import read_bot

FILES = {
    "bot.py": "import helper, json\n# See train.py.\ndef late():\n    from kit.deep import x\n",
    "helper.py": "import nested\nWEIGHTS = 'data/weights.json'",
    "nested.py": "",
    "kit/deep.py": "",
    "kit/notes.txt": "",
    "data/weights.json": "",
    "train.py": "",
    "by_name.py": "import importlib\nimportlib.import_module('nested')",
    "run": '#!/bin/sh\nexec "$(dirname "$0")/engine"',
    "engine": "\x7fELF",
    "bot.js": "require('./lib/moves')",
    "lib/moves.js": "",
}
BESIDE = {"helper.py", "nested.py", "kit/deep.py"}


def fingerprint(text, folder):
    for name, content in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content)
        (folder / name).chmod(0o755)
    entrant = read_bot(text, [], folder)
    return fingerprint_of(Program(entrant, 1000, directory=folder, code=code_of(entrant, folder)))


@pytest.mark.parametrize(
    ("bot", "code", "data"),
    [
        ("bot.py", BESIDE, {"data/weights.json"}),
        ("bot:Bot", {"bot.py", "bot.js", *BESIDE, "lib/moves.js"}, {"data/weights.json"}),
        ("by_name.py", {"nested.py"}, set()),
        (f"stdio:{sys.executable} -u bot.py", {"bot.py", *BESIDE}, {"data/weights.json"}),
        ("stdio:./run", {"run", "engine"}, set()),
        ("./engine --book=kit/notes.txt --scratch=/tmp", {"engine"}, {"kit/notes.txt"}),
        ("stdio:sh bot.js", {"bot.js", "lib/moves.js"}, set()),
    ],
)
def test_a_bot_is_made_of_what_it_imports_and_names_and_of_nothing_else_beside_it(bot, code, data, tmp_path):
    found = fingerprint(bot, tmp_path)
    assert (set(found.code), set(found.data)) == (code, data)


def test_a_file_that_is_edited_or_deleted_has_changed_and_one_that_is_only_saved_again_has_not(tmp_path):
    found = fingerprint("bot.py", tmp_path)
    (tmp_path / "helper.py").write_text(FILES["helper.py"])
    (tmp_path / "nested.py").write_text("1")
    (tmp_path / "kit/deep.py").unlink()
    assert sorted(changed(found.code, tmp_path)) == ["kit/deep.py", "nested.py"]
