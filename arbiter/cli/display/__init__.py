"""Text for a terminal that several commands print."""
