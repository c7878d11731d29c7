"""Tournaments that a server plays between its players and house bots."""
