"""Replays as web pages. `make web` writes built/ from the web client's components."""
