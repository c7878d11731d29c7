"""Puts one server together from its parts."""
