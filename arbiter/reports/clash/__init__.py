"""Clash's cards and battles, as text for a terminal."""
