"""What a tournament's results come to: ratings and standings."""
