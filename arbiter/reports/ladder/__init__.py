"""A ladder's site."""
