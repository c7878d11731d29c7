from collections import Counter
from itertools import product

import pytest

from arbiter.core.randomness import Rng
from arbiter.games.color_clash import Move
from arbiter.games.color_clash.bots import BOTS
from arbiter.games.color_clash.bots.search import Search
from arbiter.match.act import Act
from arbiter.match.inputs import Leave
from tests.games.color_clash.positions import deal, start

MANY = "orchid-1 orchid-2 orchid-3 orchid-5 orchid-6"


def view_of(table):
    view = table.position.view(table.turn)
    view.rng = Rng(b"test")
    return view


def choice(name, table):
    return str(BOTS[name].make().act(view_of(table)))


def play(referee, bots, until=lambda: False):
    while referee.to_act and not until():
        (seat,) = referee.to_act
        referee.play([Act(seat, referee.decision, bots[seat].act(referee.bot_view(seat)))])
    return referee


class TestRandom:
    def test_it_picks_evenly_among_its_cards_and_never_draws_instead(self):
        view = view_of(deal(top="ember-4", hands=["ember-1 ember-2 lagoon-4 lagoon-5", MANY]))
        picks = Counter(BOTS["random"].make().act(view) for _ in range(900))
        assert set(picks) == {Move.EMBER_1, Move.EMBER_2, Move.LAGOON_4}
        assert min(picks.values()) > 250

    def test_it_draws_when_it_must(self):
        assert choice("random", deal(top="ember-4", hands=["lagoon-5", MANY])) == "draw"


class TestStrategist:
    def test_it_holds_a_mirror_for_a_big_penalty(self):
        hand = "ember-mirror ember-1 lagoon-surge"
        assert choice("strategist", deal(top="ember-4", hands=[hand, MANY])) == "ember-1"
        for attack, answer in ("ember-surge", "lagoon-surge"), ("storm ember", "ember-mirror"):
            table = deal(top="ember-4", hands=[f"ember-surge storm {MANY}", hand])
            table.play(attack)
            assert choice("strategist", table) == answer

    def test_it_plays_a_twin_for_the_free_turn(self):
        table = deal(top="lagoon-4", hands=["ember-4 ember-5 ember-6 lagoon-1 lagoon-4", MANY])
        assert choice("strategist", table) == "lagoon-4"

    @pytest.mark.parametrize("attack", ["ember-freeze", "ember-surge", "storm"])
    def test_it_saves_an_attack_until_the_next_seat_is_nearly_out(self, attack):
        hand, few = f"ember-1 ember-2 {attack}", "citrus-1 citrus-2"
        assert choice("strategist", deal(top="ember-4", hands=[hand, MANY, few])) == "ember-1"
        assert choice("strategist", deal(top="ember-4", hands=[hand, few, MANY])).startswith(attack)

    def test_it_keeps_its_strongest_color_in_play(self):
        hand = "citrus-1 citrus-2 citrus-3"
        assert (
            choice("strategist", deal(top="ember-4", hands=[f"ember-9 citrus-4 {hand}", MANY])) == "citrus-4"
        )
        assert (
            choice("strategist", deal(top="ember-4", hands=[f"prism lagoon-9 {hand}", MANY]))
            == "prism citrus"
        )

    def test_it_spends_a_prism_late(self):
        table = deal(top="ember-4", hands=["prism ember-1 citrus-1 citrus-2 citrus-3", MANY])
        assert choice("strategist", table) == "ember-1"

    def test_it_beats_random_clearly(self):
        bots, rng, wins = [BOTS["strategist"].make(), BOTS["random"].make()], Rng(b"ladder"), 0
        for number, seat in product(range(1000), (0, 1)):
            table = start(f"ladder {number}").position
            while table.winner is None:
                table.make(bots[table.turn != seat].move_at(table, rng))
            wins += table.winner == seat
        assert wins / 2000 >= 0.625


class TestSearch:
    def test_it_finds_a_sure_win_that_the_strategist_misses(self):
        # Only the Flip first leads on through both Freezes to the last card.
        table = deal(top="ember-4", hands=["ember-freeze ember-flip lagoon-freeze lagoon-1", "orchid-1"])
        assert (choice("search", table), choice("strategist", table)) == ("ember-flip", "ember-freeze")

    @pytest.mark.parametrize("seats", [2, 3, 10])
    def test_it_plays_legal_moves_at_any_table_and_after_a_leave(self, seats):
        referee, bots = start("tables", seats + (seats == 2)), [Search(100)] * 10
        play(referee, bots, until=lambda: referee.decision > 10)
        referee.play([Leave(1)])
        assert play(referee, bots).result.winner not in (None, 1)

    def test_it_repeats_its_move_and_leaves_its_view_as_it_was(self):
        referee = start("repeat")
        play(referee, [BOTS["random"].make()] * 2, until=lambda: len(referee.position.legal_moves()) > 4)
        (seat,) = referee.to_act
        view = referee.bot_view(seat)
        assert Search(500).act(view) is Search(500).act(referee.bot_view(seat))
        assert view == referee.position.view(seat)


@pytest.mark.parametrize("name", [name for name, bot in BOTS.items() if not bot.reads_history])
def test_a_bot_that_is_spared_its_history_makes_the_same_moves(name):
    referee, bot = start("spared", seats=3), BOTS[name].make()
    while referee.to_act:
        (seat,) = referee.to_act
        view = referee.bot_view(seat, with_history=False)
        move = bot.act(view)
        assert not view.history
        assert bot.act(referee.bot_view(seat)) is move
        referee.play([Act(seat, referee.decision, move)])
    assert len(referee.bot_view(0).history) == len(referee.events)
