"""`arbiter serve`."""
