import pytest

from arbiter.core.refusal import General, Refusal
from arbiter.games.color_clash import Card
from arbiter.games.color_clash.reasons import IllegalMove
from tests.games.color_clash.positions import deal

REFUSALS = [
    ([], "ember-2", IllegalMove.CARD_NOT_HELD, "seat 0 does not hold ember-2"),
    ([], "storm ember", IllegalMove.CARD_NOT_HELD, "seat 0 does not hold storm"),
    ([], "lagoon-5", IllegalMove.CARD_DOES_NOT_FIT, "lagoon-5 does not fit on ember-4 with ember in play"),
    ([], "pass", IllegalMove.NOTHING_DRAWN_YET, "draw before passing"),
    (["draw"], "draw", IllegalMove.ALREADY_DREW, "play the drawn card or pass"),
    (["draw"], "ember-surge", IllegalMove.ONLY_DRAWN_CARD, "play the drawn card or pass"),
    (["draw"], "citrus-9", IllegalMove.CARD_DOES_NOT_FIT, "citrus-9 does not fit"),
    (["ember-surge"], "ember-2", IllegalMove.MUST_ANSWER_PENALTY, "take the penalty of 2"),
    (["ember-surge"], "prism ember", IllegalMove.MUST_ANSWER_PENALTY, "Surge, Storm or Mirror"),
    (["ember-surge"], "pass", IllegalMove.MUST_ANSWER_PENALTY, "Surge, Storm or Mirror"),
]


def position():
    return deal(top="ember-4", hands=["ember-surge lagoon-5", "ember-2 prism"], pile="citrus-9")


@pytest.mark.parametrize(("before", "move", "reason", "message"), REFUSALS)
def test_an_illegal_move_is_refused_with_its_own_reason(before, move, reason, message):
    table = position()
    table.play(*before)
    with pytest.raises(Refusal, match=message) as caught:
        table.play(move)
    assert caught.value.reason is reason


def test_every_reason_is_tested():
    assert {reason for _, _, reason, _ in REFUSALS} == set(IllegalMove)


@pytest.mark.parametrize("action", [None, 65, True, "draw", Card.EMBER_SURGE, [], object], ids=repr)
def test_anything_but_a_move_is_an_invalid_action(action):
    with pytest.raises(Refusal, match="takes a Move") as caught:
        position().position.check(0, action)
    assert caught.value.reason is General.INVALID_ACTION
