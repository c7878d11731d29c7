"""The game and bot interfaces, seeded randomness and refusals."""
