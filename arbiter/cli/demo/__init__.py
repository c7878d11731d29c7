"""`arbiter demo`."""
