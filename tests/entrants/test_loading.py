import sys

import pytest

from arbiter.entrants.loading import load_bot
from arbiter.entrants.misconduct import NoBot

ACT = "    def act(self, view): return {!r}\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "argv", list(sys.argv))
    yield
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__file__", "")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.mark.parametrize("reference", ["mine.py", "mine.py:Mine", "mine:Mine"])
def test_a_bot_is_found_by_file_class_or_module_and_may_import_its_neighbors(tmp_path, reference):
    (tmp_path / "neighbor.py").write_text("class Theirs:\n" + ACT.format("theirs"))
    (tmp_path / "mine.py").write_text(
        "from neighbor import Theirs\nclass Base(Theirs): pass\nclass Mine(Base):\n" + ACT.format("mine")
    )
    assert load_bot(reference)().act(None) == "mine"


def test_a_file_named_like_a_standard_module_does_not_replace_it(tmp_path):
    (tmp_path / "random.py").write_text("import random\nrandom.seed\nclass Bot:\n" + ACT.format(1))
    assert load_bot("random.py")().act(None) == 1
    assert hasattr(sys.modules["random"], "seed")


@pytest.mark.parametrize(
    ("source", "reference", "cause"),
    [
        ("", "absent.py", "no bot file absent.py"),
        ("", "absent.deep:Bot", "no module absent.deep"),
        ("", "what is this", "not of the form"),
        ("def act(view): pass", "bot.py", "defines no class"),
        ("class A: pass", "bot.py:A", "no class A with an act"),
        ("class A:\n" + ACT + "class B:\n" + ACT, "bot.py", "defines A and B; name one, as in bot.py:A"),
        ("class A:\n    def __init__(self, depth): pass\n" + ACT, "bot.py", "no arguments"),
        ("\nclass A(:", "bot.py", "not valid Python.*line 2"),
        ("class A:\n" + ACT, "bot.py:A(dpeth=3)", r"A cannot be made with \(dpeth=3\)"),
    ],
)
def test_a_reference_that_leads_to_no_bot_says_why(tmp_path, source, reference, cause):
    (tmp_path / "bot.py").write_text(source.replace("{!r}", "1"))
    with pytest.raises(NoBot, match=cause):
        load_bot(reference)


TUNED = "class Tuned:\n    def __init__(self, depth, **more): self.given = depth, more\n" + ACT.format(1)


@pytest.mark.parametrize("place", ["bot.py", "bot"])
def test_literal_arguments_go_to_each_instance_afresh(tmp_path, place):
    (tmp_path / "bot.py").write_text(TUNED)
    make = load_bot(f"{place}:Tuned(-3, book='a.py:B', weights=[0.5, None])")
    make().given[1]["weights"].clear()
    assert make().given == (-3, {"book": "a.py:B", "weights": [0.5, None]})


@pytest.mark.parametrize(
    "arguments",
    ["(open('ran', 'w'))", "(depth=bold)", "(3", "(3).x", "(3)(4)", "(**{})", "(a=1, a=2)", "(" * 999],
)
def test_arguments_that_are_not_literals_are_refused_and_never_run(tmp_path, arguments):
    (tmp_path / "bot.py").write_text(TUNED)
    with pytest.raises(NoBot, match="must be a Python literal"):
        load_bot(f"bot.py:Tuned{arguments}")
    assert not (tmp_path / "ran").exists()
