"""Creating matches, and getting callers into their seats."""
