from arbiter.core.log import log_of
from arbiter.core.randomness import Stream, seed_from_text
from arbiter.games.color_clash import Card, Color
from arbiter.games.color_clash.codes import DECK
from arbiter.games.color_clash.position import ACTION_LIMIT
from tests.games.color_clash.positions import cards, deal, start

# Two cards that play no part.
IDLE = "orchid-7 orchid-8"
IDLE_TOO = "citrus-7 citrus-8"


def shuffled(items, seed, hand=1):
    items = list(map(Card, items))
    Stream(seed_from_text(seed), f"color-clash/hand/{hand}").shuffle(items)
    return items


class TestStartingAHand:
    def test_each_seat_takes_the_next_seven_cards(self):
        deck = list(map(str, shuffled(DECK, "deal")))
        assert log_of(start("deal").events)[:3] == [
            "hand 1 starter 0",
            " ".join(["deal 0", *deck[:7]]),
            " ".join(["deal 1", *deck[7:14]]),
        ]

    def test_a_card_that_is_not_a_number_goes_under_the_draw_pile(self):
        seed = next(seed for seed in "abcdefghijklmnop" if shuffled(DECK, seed)[14].number is None)
        rest = shuffled(DECK, seed)[14:]
        opening = next(place for place, card in enumerate(rest) if card.number is not None)
        table = start(seed).position
        assert (table.discards, table.color) == ([rest[opening]], rest[opening].color)
        assert table.draw_pile == rest[opening + 1 :] + rest[:opening]

    def test_a_hand_starts_with_three_events_however_many_seats_there_are(self):
        names = [type(event.seen_by(9)).__name__ for event in start("deal", seats=10).events]
        assert names == ["HandStarted", "Dealt", "Opened"]

    def test_the_next_hand_is_started_by_the_next_seat_in_rising_order(self):
        table = deal(top="ember-4", hands=[f"ember-flip {IDLE}", IDLE_TOO, "ember-1"], hands_to_win=3)
        table.play("ember-flip", "ember-1")
        assert table.log[3:5] == ["hand-won 2", "hand 2 starter 1"]
        assert (table.turn, table.reversed, table.score, table.hand_sizes) == (1, False, (0, 0, 1), [7, 7, 7])

    def test_a_seat_that_has_left_neither_starts_nor_is_dealt_to(self):
        table = deal(top="ember-4", hands=["ember-1", IDLE, IDLE_TOO], hands_to_win=3)
        table.leave(1)
        table.play("ember-1")
        assert (table.turn, table.hand_sizes) == (2, [7, 0, 7])


class TestAnOrdinaryTurn:
    def test_a_card_fits_by_color_or_symbol(self):
        table = deal(top="ember-4", hands=["ember-9 lagoon-4 lagoon-5 citrus-flip", IDLE])
        assert table.legal == ["ember-9", "lagoon-4", "draw"]

    def test_an_action_card_fits_on_its_own_kind(self):
        table = deal(top="ember-flip", hands=["citrus-flip citrus-freeze", IDLE])
        assert table.legal == ["citrus-flip", "draw"]

    def test_legal_moves_list_each_card_once_and_a_wild_card_once_a_color(self):
        table = deal(top="ember-4", hands=["prism prism ember-2 ember-2", IDLE])
        assert table.legal == ["ember-2", *(f"prism {color}" for color in Color), "draw"]

    def test_a_prism_names_the_color_in_play(self):
        table = deal(top="ember-4", hands=[f"prism {IDLE}", "ember-4 lagoon-9"])
        table.play("prism lagoon")
        assert (table.color, table.legal) == (Color.LAGOON, ["lagoon-9", "draw"])

    def test_a_seat_may_draw_with_a_card_that_fits_and_then_play_only_the_drawn_one(self):
        table = deal(top="ember-4", hands=["ember-1", IDLE], pile="ember-9")
        table.play("draw")
        assert table.legal == ["ember-9", "pass"]

    def test_a_seat_that_drew_a_card_that_does_not_fit_must_pass_for_itself(self):
        table = deal(top="ember-4", hands=["ember-1", IDLE], pile="lagoon-9")
        table.play("draw")
        assert (table.turn, table.legal) == (0, ["pass"])
        table.play("pass")
        assert (table.turn, table.hand(0)) == (1, "ember-1 lagoon-9")


class TestClash:
    def test_a_number_on_its_twin_gives_a_whole_new_turn(self):
        table = deal(top="lagoon-4", hands=["lagoon-4 lagoon-9", IDLE])
        table.play("lagoon-4")
        assert (table.log[-1], table.turn, table.legal) == ("clash 0", 0, ["lagoon-9", "draw"])

    def test_a_twin_just_drawn_counts(self):
        table = deal(top="lagoon-4", hands=["lagoon-9", IDLE], pile="lagoon-4")
        table.play("draw", "lagoon-4")
        assert (table.turn, table.legal) == (0, ["lagoon-9", "draw"])

    def test_the_same_number_in_another_color_is_no_twin(self):
        table = deal(top="lagoon-4", hands=["ember-4 ember-9", IDLE])
        table.play("ember-4")
        assert table.turn == 1

    def test_an_action_card_has_no_twin(self):
        table = deal(top="ember-freeze", hands=["ember-freeze ember-9", IDLE, IDLE_TOO])
        table.play("ember-freeze")
        assert table.turn == 2


class TestFreezeAndFlip:
    def test_a_freeze_skips_the_next_seat(self):
        table = deal(top="ember-4", hands=["ember-freeze ember-9", IDLE, IDLE_TOO])
        table.play("ember-freeze")
        assert (table.log[-1], table.turn) == ("skip 1", 2)

    def test_a_flip_reverses_the_direction(self):
        table = deal(top="ember-4", hands=["ember-flip ember-9", IDLE, IDLE_TOO])
        table.play("ember-flip")
        assert (table.log[-1], table.turn, table.next_seat, table.reversed) == ("reverse", 2, 1, True)

    def test_a_flip_between_two_seats_is_a_freeze(self):
        table = deal(top="ember-4", hands=["ember-flip ember-9", IDLE])
        table.play("ember-flip")
        assert (table.log[-1], table.turn, table.reversed) == ("skip 1", 0, False)

    def test_a_flip_is_a_freeze_once_three_seats_have_become_two(self):
        table = deal(top="ember-4", hands=["ember-flip ember-9", IDLE, IDLE_TOO])
        table.leave(1)
        table.play("ember-flip")
        assert (table.log[-1], table.turn, table.reversed) == ("skip 2", 0, False)


class TestPenalties:
    def test_surges_and_storms_stack(self):
        table = deal(top="ember-4", hands=["ember-surge ember-1", "storm citrus-2", IDLE])
        table.play("ember-surge", "storm orchid")
        assert (table.log[-1], table.turn, table.penalty) == ("penalty 6 at 2", 2, 6)

    def test_every_surge_and_storm_may_be_in_one_stack(self):
        half = "ember-surge lagoon-surge citrus-surge orchid-surge storm storm ember-1"
        table = deal(top="ember-4", hands=[half, half])
        table.play(*[f"{color}-surge" for color in Color for _ in range(2)], *["storm ember"] * 4, "draw")
        assert table.hand_sizes == [33, 1]

    def test_only_a_surge_storm_or_mirror_of_any_color_answers_a_penalty(self):
        table = deal(
            top="ember-4", hands=[f"ember-surge {IDLE}", "ember-1 lagoon-surge citrus-mirror prism storm"]
        )
        table.play("ember-surge")
        assert table.legal == [
            "lagoon-surge",
            "citrus-mirror",
            *(f"storm {color}" for color in Color),
            "draw",
        ]

    def test_a_draw_takes_the_whole_penalty_and_ends_the_turn(self):
        table = deal(
            top="ember-4", hands=["ember-surge ember-1", IDLE, IDLE_TOO], pile="prism ember-2 ember-3"
        )
        table.play("ember-surge", "draw")
        assert (table.log[-1], table.turn, table.penalty) == ("take 1 prism ember-2", 2, 0)

    def test_a_surge_after_a_penalty_was_taken_starts_again_at_2(self):
        table = deal(top="ember-4", hands=["storm ember-surge ember-1", IDLE])
        table.play("storm ember", "draw", "ember-surge")
        assert table.penalty == 2

    def test_a_penalty_of_8_with_3_cards_left_in_all_draws_3_and_the_rest_lapses(self):
        table = deal(top="ember-4", hands=["storm ember-1", "storm ember-2"], pile="lagoon-1")
        table.play("storm ember", "storm ember")
        assert table.penalty == 8
        table.play("draw")
        assert table.log[-2] == "reshuffle 2"
        assert (table.hand(0), table.turn, table.penalty) == ("ember-1 ember-4 lagoon-1 storm", 1, 0)


class TestMirror:
    def test_a_mirror_sends_the_whole_stack_back(self):
        table = deal(top="ember-4", hands=["ember-surge ember-1", "storm citrus-2", "lagoon-mirror orchid-9"])
        table.play("ember-surge", "storm orchid", "lagoon-mirror")
        assert (table.turn, table.penalty, table.color, table.reversed) == (1, 6, Color.LAGOON, False)

    def test_a_mirror_may_be_mirrored(self):
        table = deal(top="ember-4", hands=["storm ember-mirror ember-1", "lagoon-mirror lagoon-1", IDLE])
        table.play("storm ember", "lagoon-mirror", "ember-mirror")
        assert (table.turn, table.penalty) == (1, 4)

    def test_after_a_mirrored_penalty_is_taken_the_seat_next_to_the_taker_plays(self):
        table = deal(top="ember-4", hands=["storm ember-1", "lagoon-mirror lagoon-1", IDLE])
        table.play("storm ember", "lagoon-mirror", "draw")
        assert (table.turn, table.hand_sizes) == (1, [5, 1, 2])

    def test_a_mirror_with_no_penalty_is_a_plain_card(self):
        table = deal(top="ember-4", hands=["ember-mirror lagoon-mirror", IDLE, IDLE_TOO])
        assert table.legal == ["ember-mirror", "draw"]
        table.play("ember-mirror")
        assert (table.log, table.turn) == (["play 0 ember-mirror"], 1)

    def test_a_penalty_mirrored_at_a_seat_that_has_left_lapses(self):
        table = deal(top="ember-4", hands=["storm ember-1", "lagoon-mirror lagoon-1", IDLE])
        table.play("storm ember")
        table.leave(0)
        table.play("lagoon-mirror")
        assert (table.log[-1], table.turn, table.penalty) == ("play 1 lagoon-mirror", 2, 0)


class TestReshuffling:
    def test_the_discards_under_the_top_card_are_shuffled_into_an_empty_draw_pile(self):
        table = deal(top="ember-4", hands=[IDLE, IDLE_TOO], pile="", under="ember-1 ember-2 ember-3")
        table.play("draw")
        assert table.log[0] == "reshuffle 3"
        assert (table.top, table.draw_pile_size, table.discard_pile_size) == (Card.EMBER_4, 2, 1)

    def test_a_wild_card_that_comes_round_again_has_lost_its_color(self):
        table = deal(top="prism lagoon", hands=[f"lagoon-1 {IDLE}", IDLE_TOO], pile="")
        table.play("lagoon-1", "draw")
        assert table.legal == [*(f"prism {color}" for color in Color), "pass"]
        table.play("prism orchid")
        assert table.color is Color.ORCHID

    def test_with_nothing_to_draw_a_seat_draws_nothing_and_must_still_pass(self):
        table = deal(top="ember-4", hands=["ember-1", IDLE], pile="")
        table.play("draw")
        assert (table.log, table.legal) == (["draw 0"], ["pass"])


class TestWinning:
    def test_the_last_card_wins_and_has_no_effect(self):
        table = deal(top="ember-4", hands=["storm", IDLE])
        table.play("storm ember")
        assert table.log == ["play 0 storm ember", "hand-won 0", "match-won 0"]
        assert (table.position.winner, table.position.to_act, table.turn, table.penalty) == (0, (), None, 0)

    def test_a_penalty_does_not_carry_into_the_next_hand(self):
        table = deal(top="ember-4", hands=["storm ember-1", "storm"], hands_to_win=3)
        table.play("storm ember", "storm ember")
        assert (table.hand_number, table.penalty) == (2, 0)

    def test_the_first_seat_to_win_enough_hands_wins_the_match(self):
        table = deal(top="ember-4", hands=["ember-1", IDLE], hands_to_win=3)
        table.position.score = (2, 2)
        table.play("ember-1")
        assert (table.log[-1], table.score) == ("match-won 0", (3, 2))

    def test_after_2000_actions_the_hand_goes_to_the_fewest_cards(self):
        table = deal(top="ember-4", hands=[IDLE, "ember-1"], pile="")
        table.play(*["draw", "pass"] * 999, "draw")
        assert table.position.winner is None
        table.play("pass")
        assert table.log[-2:] == ["hand-won 1 limit", "match-won 1"]

    def test_a_tie_at_the_limit_goes_to_the_first_seat_counted_from_the_starter(self):
        table = deal(top="ember-4", hands=["ember-1", IDLE, "ember-2"], pile="")
        table.position.starter, table.position.actions = 1, ACTION_LIMIT - 1
        table.play("draw")
        assert table.position.winner == 2

    def test_going_out_on_the_last_action_is_an_ordinary_win(self):
        table = deal(top="ember-4", hands=["ember-1", IDLE])
        table.position.actions = ACTION_LIMIT - 1
        table.play("ember-1")
        assert table.log[1:] == ["hand-won 0", "match-won 0"]


class TestLeaving:
    def test_a_leavers_cards_are_shuffled_into_the_draw_pile(self):
        table = deal(top="ember-4", hands=["ember-1", IDLE, IDLE_TOO], pile="prism storm")
        table.leave(1)
        assert sorted(table.position.draw_pile) == cards(f"{IDLE} prism storm")
        assert (table.hand_sizes, table.left_seats) == ([1, 0, 2], (1,))

    def test_a_penalty_lapses_when_its_target_leaves(self):
        table = deal(top="ember-4", hands=["storm ember-1", IDLE, IDLE_TOO])
        table.play("storm ember")
        table.leave(1)
        assert (table.turn, table.penalty) == (2, 0)

    def test_a_leave_out_of_turn_lets_the_turn_go_on(self):
        table = deal(top="ember-4", hands=["ember-1", IDLE, IDLE_TOO], pile="ember-9")
        table.play("draw")
        table.leave(2)
        assert (table.turn, table.legal) == (0, ["ember-9", "pass"])

    def test_the_last_seat_left_wins_the_match_but_no_hand(self):
        table = deal(top="ember-4", hands=["ember-1", IDLE], hands_to_win=5)
        table.leave(0)
        assert (table.log, table.score) == (["leave 0", "match-won 1"], (0, 0))


class TestTheFallback:
    def test_it_draws_and_passes_even_if_the_card_fits(self):
        table = deal(top="ember-4", hands=["ember-1", IDLE], pile="ember-9")
        assert table.position.play_fallback([0])
        assert table.log == ["draw 0 ember-9", "pass 0"]

    def test_it_only_passes_after_a_draw(self):
        table = deal(top="ember-4", hands=["ember-1", IDLE], pile="ember-9 ember-8")
        table.play("draw")
        table.position.play_fallback([0])
        assert table.log == ["draw 0 ember-9", "pass 0"]

    def test_it_takes_a_penalty(self):
        table = deal(top="ember-4", hands=["ember-surge ember-1", "storm"], pile="ember-9 ember-8")
        table.play("ember-surge")
        table.position.play_fallback([1])
        assert (table.log[-1], table.turn) == ("take 1 ember-9 ember-8", 0)

    def test_it_does_not_pass_in_the_next_hand_when_its_draw_reaches_the_limit(self):
        table = deal(top="ember-4", hands=["ember-1", IDLE], hands_to_win=3)
        table.position.actions = ACTION_LIMIT - 1
        table.position.play_fallback([0])
        assert table.log[-1].startswith("open ")
        assert (table.hand_number, table.turn) == (2, 1)
