import pytest

from arbiter.core.refusal import Refusal
from arbiter.entrants.references import read_entrants, write_entrant


@pytest.fixture
def here(tmp_path):
    for name in ("engine", "engine 2", "it's"):
        (tmp_path / name).touch(0o700)
    (tmp_path / "engine 3").touch(0o600)
    return tmp_path


@pytest.mark.parametrize(
    ("text", "name", "kind", "source"),
    [
        ("./engine 2", "engine 2", "command", "'./engine 2'"),
        ("engine 2", "engine 2", "command", "'./engine 2'"),
        ("./engine 4", "engine 4", "command", "./engine 4"),
        ("stdio:./engine 2", "engine 2", "stdio", "'./engine 2'"),
        ("stdio:./it's", "it's", "stdio", "'./it'\"'\"'s'"),
        ("mine=stdio:./engine --depth=3", "mine", "stdio", "./engine --depth=3"),
        ("stdio:sh bot.py", "sh bot.py", "stdio", "sh bot.py"),
        ("a/bot.py:Bot(depth=3, book='b/c.py')", "bot.py:Bot(depth=3, book='b/c.py')", "python", None),
        ("bots.tuned:Bot(depth = 3)", "bots.tuned:Bot(depth = 3)", "python", None),
        ("tuned:Bot((1,2),depth=3)", "tuned:Bot((1,2),depth=3)", "python", None),
        ("sad :( = bot.py", "sad :(", "python", "bot.py"),
        ("deep (v2) = bot.py:Bot(depth=3)", "deep (v2)", "python", "bot.py:Bot(depth=3)"),
    ],
)
def test_a_bots_text_gives_its_name_kind_and_source_and_can_be_written_again(here, text, name, kind, source):
    [entrant] = read_entrants([text], [], here)
    assert (entrant.name, entrant.kind, entrant.source) == (name, kind, source or text)
    assert read_entrants([f"{name} = {write_entrant(entrant)}" if source else text], [], here) == (entrant,)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("./engine 3", "engine 3 is missing or is not executable"),
        ("stdio:", "empty"),
        ("stdio:engine", "write ./engine"),
        ("bot.py(depth=3)", r"no bot 'bot.py\(depth=3\)'.* file.py:Class\(depth=3\)"),
    ],
)
def test_a_bot_that_cannot_be_run_is_refused_with_the_cause(here, text, cause):
    with pytest.raises(Refusal, match=cause):
        read_entrants([text], [], here)
