"""Players: their keys, and their deletion."""
