"""`arbiter tournament`."""
