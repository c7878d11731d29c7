"""The services, their callers, and the listeners that carry them."""
