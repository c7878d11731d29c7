import pytest

from arbiter.core.game import SPECTATOR
from arbiter.core.log import log_of
from arbiter.core.refusal import Refusal
from arbiter.games.clash import CLASH, Deck, DeckCard, Traits
from arbiter.games.clash.combat.events import Fielded
from arbiter.games.clash.decks.reasons import ClashReason
from arbiter.match.act import Act
from arbiter.match.header import Clock, Header, Seat, Setup
from arbiter.match.inputs import Leave, Timeout
from arbiter.match.record import record_of, verify
from arbiter.match.referee import Referee

SETUP = Setup(CLASH, CLASH.load_settings({}))
STRONG = Deck(
    ["mortar-newt", "kiln-hound", DeckCard("furnace-mastiff", 25, Traits(hp=5)), "lantern-moth", "soot-newt"]
)
WEAK = Deck(["cinder-pup", "clover-fawn", "paper-kite", "rill-elver", "stray-cat"])


def match(*inputs):
    referee = Referee(Header("m", SETUP, (Seat(), Seat()), bytes(32), clock=Clock(1000)))
    referee.play(inputs)
    return referee


def test_seat_0_is_side_a_whichever_deck_comes_first():
    referee = match(Act(1, 1, STRONG), Act(0, 1, WEAK))
    assert (referee.result.winner, log_of(referee.events)[-1]) == (1, "end B elimination")
    assert verify(record_of(referee)).result == referee.result


def test_a_deck_brings_its_levels_and_traits():
    fielded = [
        event for event in match(Act(0, 1, STRONG), Act(1, 1, WEAK)).events if isinstance(event, Fielded)
    ]
    base = SETUP.settings.catalog["furnace-mastiff"].hp
    assert fielded[2].face.hp == int(base * 1.25 * 1.4 + 0.5)


def test_a_deck_stays_sealed_until_both_are_in():
    one, other = match(Act(0, 1, STRONG)), match(Act(0, 1, WEAK))
    assert one.events == other.events
    for viewer in 1, SPECTATOR:
        assert one.position.view(viewer) == other.position.view(viewer)
    one.play([Act(1, 1, WEAK)])
    assert one.position.view(SPECTATOR).decks == (STRONG, WEAK)


def test_the_catalog_is_shown_only_to_seats_and_only_before_the_battle():
    assert match().position.view(1).catalog == SETUP.settings.catalog
    assert not match().position.view(SPECTATOR).catalog
    assert not match(Act(0, 1, STRONG), Act(1, 1, WEAK)).position.view(1).catalog


def test_a_bad_deck_is_refused_and_the_seat_may_try_again():
    referee = match()
    with pytest.raises(Refusal) as refused:
        referee.play([Act(0, 1, Deck(WEAK.cards[:4]))])
    assert (refused.value.reason, referee.to_act, referee.events) == (ClashReason.INVALID_DECK, (0, 1), [])


@pytest.mark.parametrize(
    ("inputs", "line", "winner"),
    [
        ([Leave(0)], "end B forfeit", 1),
        ([Act(1, 1, WEAK), Leave(1)], "end A forfeit", 0),
        ([Act(0, 1, WEAK), Timeout(1, (1,))], "end A forfeit", 0),
        ([Timeout(1, (0, 1))], "end draw forfeit", None),
    ],
)
def test_a_side_that_resigns_or_fields_no_deck_forfeits(inputs, line, winner):
    referee = match(*inputs)
    assert (log_of(referee.events), referee.result.winner) == ([line], winner)
    assert referee.position.view(SPECTATOR).decks == ()
