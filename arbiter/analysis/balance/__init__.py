"""Which Clash cards are too strong, and which decks are best. docs/balance.md gives the method."""
