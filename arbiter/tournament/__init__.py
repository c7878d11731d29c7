"""Tournaments: formats, ratings, the sequential test, runners and reports."""
