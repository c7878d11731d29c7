"""A Color Clash bot: a seat that draws or passes had nothing to play, so it weighs its guesses by that."""

import random
from contextlib import suppress

from arbiter_client import ArbiterError, house_bot
from arbiter_client.color_clash import (
    Card,
    ColorClashView,
    Dealt,
    Drew,
    Move,
    Opened,
    Passed,
    PenaltyTaken,
    Played,
    State,
    Symbol,
)

SAMPLES = 100
# A longer playout adds more noise than knowledge.
HORIZON = 15
BURDEN = {card: 0.0 if card.is_wild else 1.0 if card.symbol <= Symbol.NINE else 0.5 for card in Card}
ANSWERS = {card for card in Card if card.symbol in (Symbol.SURGE, Symbol.STORM, Symbol.MIRROR)}


def unlikely_cards(view: ColorClashView, seat: int) -> list[set[Card]]:
    """For each card that the seat holds, oldest first: the cards that it would have played by now."""
    held: list[set[Card]] = []
    fitting: set[Card] = set()
    for event in view.history:
        match event:
            case Dealt():
                held = [set() for _ in range(7)]
            case Drew(seat=actor, count=count) if actor == seat:
                held = [cards | fitting for cards in held] + [set()] * count
            case Passed(seat=actor) if actor == seat:
                held = [cards | fitting for cards in held]
            case PenaltyTaken(seat=actor, count=count) if actor == seat:
                held = [cards | ANSWERS for cards in held] + [set()] * count
            case Played(seat=actor, card=card) if actor == seat:
                held.remove(min(held, key=lambda cards: card in cards))
        if isinstance(event, (Opened, Played)):
            top, color = event.card, getattr(event, "color", event.card.color)
            fitting = {card for card in Card if card.color in (None, color) or card.symbol is top.symbol}
    return held


def chance(state: State, seat: int, rival: int) -> float:
    """A guess from the two hands, in which a card that acts weighs less than a number."""
    if state.is_over:
        return state.winner == seat
    views = {each: state.view(each) for each in (seat, rival)}
    own, theirs = (
        (1.5 + sum(map(BURDEN.__getitem__, view.hand)) + (0.7 * view.penalty - 0.3) * (state.turn == each))
        ** 2
        for each, view in views.items()
    )
    return theirs / (own + theirs)


class Inference:
    def act(self, view: ColorClashView) -> Move:
        usual: Move = house_bot("color-clash", "search").act(view)
        plays, seat, unseen = view.legal_moves[:-1], view.next_seat or 0, view.unseen_cards
        hand = unlikely_cards(view, seat)
        if len(plays) < 2 or not any(hand):
            return usual
        dice = random.Random(view.rng.below(10**9))
        weights = [[0.01 if card in unlikely else 1 for card in unseen] for unlikely in hand]
        # The usual move starts ahead, so that noise alone does not unseat it.
        wins = {move: 0.008 * SAMPLES * (move == usual) for move in plays}
        for guess in zip(*[dice.choices(unseen, each, k=SAMPLES) for each in weights], strict=True):
            # The view refuses a guess with too many copies of a card.
            with suppress(ArbiterError):
                sample = view.sample(view.rng, hands={seat: guess})
                for move in plays:
                    state = sample.copy()
                    state.apply(move)
                    state.play_out("strategist", max_moves=HORIZON)
                    wins[move] += chance(state, view.seat or 0, seat)
        return max(plays, key=wins.__getitem__)
