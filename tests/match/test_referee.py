import pytest

from arbiter.core.log import log_of
from arbiter.core.refusal import Refusal
from arbiter.games import GAMES
from arbiter.games.color_clash import Move
from arbiter.match.act import Act
from arbiter.match.header import Clock, Header, Seat, Setup
from arbiter.match.inputs import (
    Abort,
    AbortCause,
    Claim,
    Join,
    Leave,
    LeaveCause,
    RestartClock,
    Timeout,
    dump_input,
    load_input,
)
from arbiter.match.outcome import MatchState
from arbiter.match.referee import Referee

GAME = GAMES["color-clash"]


def match(*inputs, seats=(Seat(), Seat()), secret=b"s" * 32, **terms):  # noqa: B008
    referee = Referee(Header("id", Setup(GAME, GAME.load_settings({})), seats, secret, **terms))
    referee.play(inputs)
    return referee


def deal(first=b"a", second=b"b", **terms):
    return log_of(match(Join(0, first), Join(1, second), wait_for_joins=True, **terms).events)


def test_the_secret_and_each_seats_entropy_all_change_the_deal():
    deals = [
        deal(),
        deal(secret=b"t" * 32),
        deal(first=b"c"),
        deal(second=b"c"),
        deal(b"ab", b""),
        deal(b"b", b"a"),
    ]
    assert len(set(map(tuple, deals))) == len(deals)


def test_the_order_of_joining_does_not_change_the_deal():
    assert log_of(match(Join(1, b"b"), Join(0, b"a"), wait_for_joins=True).events) == deal()


def test_a_chosen_seed_takes_no_entropy():
    with pytest.raises(Refusal, match="seed was chosen"):
        deal(chosen_seed=b"c" * 32)


def test_a_match_waits_for_claims_and_joins_but_not_for_house_bots():
    referee = match(seats=(Seat(), Seat(invited=True), Seat(house_bot="random")), wait_for_joins=True)
    for entry, awaited in (Join(0, b""), [1]), (Claim(1, "bo", ""), [1]), (Join(1, b""), []):
        assert referee.state is MatchState.WAITING
        referee.play([entry])
        assert referee.awaited() == awaited
    assert (referee.state, referee.decision) == (MatchState.LIVE, 1)


def test_leaving_before_the_start_aborts():
    assert match(Leave(1), wait_for_joins=True).result.abort_cause is AbortCause.WITHDRAWN


def test_an_expiry_after_a_draw_only_passes():
    referee = match(Act(0, 1, Move.DRAW), Timeout(2, (0,)), clock=Clock(1000))
    assert [line.split()[0] for line in log_of(referee.events)[4:]] == ["draw", "pass"]


def test_in_a_strict_match_the_first_expiry_forfeits():
    assert match(Timeout(1, (0,)), clock=Clock(1000), strict=True).result.winner == 1


@pytest.mark.parametrize(
    ("entry", "clock"),
    [
        (Timeout(1, (0,)), None),
        (Timeout(1, (1,)), Clock(100)),
        (Timeout(1, (0, 0)), Clock(100)),
        (RestartClock(2), Clock(100)),
    ],
)
def test_a_record_cannot_hold_a_timeout_that_could_not_have_happened(entry, clock):
    with pytest.raises(Refusal):
        match(entry, clock=clock)


@pytest.mark.parametrize(
    "entry",
    [
        Claim(1, 'a "name", with é', "player"),
        Join(0, b""),
        Join(2, b"\x00\xff"),
        Timeout(7, (0, 1)),
        Leave(1, LeaveCause.BOT_FAULT, "two\nlines\0"),
        RestartClock(3),
        Abort(AbortCause.IDLE),
    ],
)
def test_an_input_is_stored_as_one_line_of_ascii_and_comes_back(entry):
    line = dump_input(entry, GAME)
    assert line.isascii() and line.isprintable()
    assert load_input(line, GAME) == entry


def test_finding_a_repeat_looks_at_a_few_inputs_however_long_the_match_is():
    class Counted(list):
        looks = 0

        def __getitem__(self, index):
            self.looks += 1
            return super().__getitem__(index)

        def __contains__(self, entry):
            self.looks += len(self)
            return super().__contains__(entry)

    referee = match(Join(0, b"a"), Join(1, b"b"), wait_for_joins=True)
    for _ in range(300):
        seat = referee.to_act[0]
        referee.play([Act(seat, referee.decision, referee.position.view(seat).legal_moves[-1])])
    referee.play([Leave(1)])
    referee.inputs = inputs = Counted(referee.inputs)
    entries = [Act(0, 0, Move.DRAW), Act(0, 1, Move.DRAW), inputs[150], Join(1, b"b"), Join(1, b""), Leave(1)]
    assert [referee.repeated(entry) for entry in entries] == [-1, 2, 150, 1, -1, 302]
    assert inputs.looks < 20
