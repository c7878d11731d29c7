"""What a tournament's results come to: ratings, standings, and their output."""
