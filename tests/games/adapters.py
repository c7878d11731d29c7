"""What the suite that every game must pass needs to know of each. Legality is worked out afresh here."""

from collections import Counter

from arbiter.games.clash import Deck, DeckCard, Traits
from arbiter.games.clash.combat.events import Collapse, Defeat, Fielded
from arbiter.games.color_clash import Card, Move, Symbol


class ColorClash:
    settings = ({}, {}, {}, {"hands_to_win": 3})
    # A hand has at most 2,000 actions, and ten seats may each win two hands before one wins a third.
    most_decisions = 2000 * 21

    def candidates(self, view):
        return [*view.legal_moves, *(view.rng.choice(list(Move)) for _ in range(3)), view.hand[0].moves[0]]

    def is_legal(self, view, move):
        if move.card is None:
            return move is (Move.PASS if view.has_drawn else Move.DRAW)
        card = move.card
        if card not in view.hand or (view.has_drawn and card is not view.drawn_card):
            return False
        if view.penalty:
            return card.symbol in (Symbol.SURGE, Symbol.STORM, Symbol.MIRROR)
        return card.is_wild or card.color is view.color or card.symbol is view.top.symbol

    def check_cards(self, referee):
        table = referee.position
        held = [card for hand in table.hands for card in hand.cards()]
        assert sorted(held + table.draw_pile + table.discards) == self._deck

    _deck = sorted(card for card in Card for _ in range(card.copies))


class Clash:
    settings = ({}, {"format": {"max_total_tier": 8, "max_stage3_cards": 0}})
    most_decisions = 1

    def candidates(self, view):
        return [self._deck(view) for _ in range(12)]

    def _deck(self, view):
        rng, ids = view.rng, [card.id for card in view.catalog.cards]
        ranks = [0] * 60 + [1, 5, 6]
        return Deck(
            DeckCard(
                rng.choice([*ids, "no-such-card"]),
                rng.choice([0, 0, 0, 1, 5, 20]),
                Traits(*(rng.choice(ranks) for _ in Traits._fields)),
            )
            for _ in range(rng.choice([5] * 10 + [4, 6]))
        )

    def is_legal(self, view, deck):
        cards, caps = [view.catalog.get(card.card_id) for card in deck.cards], view.format
        ranks = [rank for card in deck.cards for rank in card.traits]
        return (
            len({card.card_id for card in deck.cards}) == len(cards) == 5
            and None not in cards
            and max(ranks) <= 5
            and sum(ranks) <= caps.max_total_trait_ranks
            and sum(card.level for card in deck.cards) <= caps.max_total_level
            and sum(card.tier for card in cards) <= caps.max_total_tier
            and sum(card.stage == 3 for card in cards) <= caps.max_stage3_cards
        )

    def check_cards(self, referee):
        """Each card of a deck is fielded once, and stands in its row until it is defeated."""
        decks = referee.position.view(0).decks
        chosen = Counter((side, card.card_id) for side, deck in enumerate(decks) for card in deck.cards)
        standing = Counter(event.card[:2] for event in referee.events if isinstance(event, Fielded))
        assert standing == chosen
        for event in referee.events:
            if isinstance(event, Defeat):
                assert standing.pop(event.card[:2]) == 1
            elif isinstance(event, Collapse):
                assert {card[:2] for card in event.cards} == {
                    card for card in standing if card[0] == event.side
                }


ADAPTERS = {"color-clash": ColorClash(), "clash": Clash()}
