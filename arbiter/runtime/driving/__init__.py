"""What one replica does for each match that it drives: it fires timeouts and plays the house bots."""
