"""A whole match as each seat saw it. After a deliberate change, delete transcript.txt and run this."""

from pathlib import Path

from arbiter.core.log import log_of
from arbiter.games.color_clash.bots import BOTS
from arbiter.match.act import Act
from tests.games.color_clash.positions import start

GOLDEN = Path(__file__).with_name("transcript.txt")


def transcript():
    referee, bot = start("golden-996", seats=3), BOTS["random"].make()
    lines = log_of(referee.events)
    while referee.to_act:
        view, logged = referee.bot_view(referee.to_act[0]), len(referee.events)
        lines += [
            "",
            f"# seat {view.seat}: {view.top} on top, {view.color} in play, penalty {view.penalty}, "
            f"hands {view.hand_sizes}, piles {view.draw_pile_size} and {view.discard_pile_size}",
            f"# holds {' '.join(map(str, view.hand))}",
            f"# may {', '.join(map(str, view.legal_moves))}",
        ]
        referee.play([Act(view.seat, referee.decision, bot.act(view))])
        lines += log_of(referee.events[logged:])
    return lines


def test_a_match_reads_as_its_golden_transcript():
    lines = transcript()
    if not GOLDEN.exists():
        GOLDEN.write_text("\n".join([*lines, ""]))
        raise AssertionError(f"{GOLDEN.name} was missing and has been written: read it, and run this again")
    assert lines == GOLDEN.read_text().splitlines()
