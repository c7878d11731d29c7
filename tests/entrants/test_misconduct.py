import pytest

from arbiter.entrants.loading import load_bot
from arbiter.entrants.misconduct import Misconduct, NoBot
from arbiter.tournament.results import Cause

TRACE = 'Traceback (most recent call last):\n  File "/home/ann/bot.py", line 12, in act\n    hush = 1 / 0\n'


@pytest.mark.parametrize(
    ("error", "public"),
    [
        (TRACE + "KeyError: 'hush'", "It raised KeyError at line 12."),
        (TRACE + "AssertionError", "It raised AssertionError at line 12."),
        (TRACE + "Hush: /home/ann", "It failed at line 12."),
        (TRACE + "OSError: one\nprint: two\nhush", "It raised OSError at line 12."),
        (
            TRACE + "ModuleNotFoundError: No module named 'torch'",
            "It raised ModuleNotFoundError for torch at line 12. "
            "Send the module in a folder with bot.py, or ask the organizer to install it.",
        ),
        (
            TRACE + '  File "/home/ann/bot.py", line 3\n  File "/lib/random.py", line 7\nIndexError',
            "It raised IndexError at line 3.",
        ),
        (TRACE + "ImportError: No module named '/home/ann'", "It raised ImportError at line 12."),
    ],
)
def test_only_the_kind_and_the_line_of_an_error_are_published(error, public):
    assert Misconduct.reported(Cause.CRASH, error).public + "." == public


def test_a_file_that_holds_no_bot_is_described_without_its_name(monkeypatch):
    monkeypatch.setattr("sys.argv", [])
    with pytest.raises(NoBot) as raised:
        load_bot("/home/ann/hush.py", b"\nhush(")
    assert raised.value.public == "It is not valid Python (SyntaxError) at line 2"
