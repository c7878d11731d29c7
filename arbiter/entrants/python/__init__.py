"""A user's Python bot: in a process of its own, which is the default, or in the worker's."""
