"""What follows the end of a match: the results feed, ratings and retention."""
