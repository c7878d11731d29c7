"""`arbiter bot`."""
