"""Before a battle: the cards, the caps on a deck, and what makes a deck legal."""
