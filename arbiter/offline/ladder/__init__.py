"""A standing ladder: a round robin of a folder's bots that is kept up to date, and its site."""
