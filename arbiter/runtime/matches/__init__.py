"""Matches in memory, and the one path by which they change."""
