"""Clash on the wire."""
