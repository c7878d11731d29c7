"""What callers make the server spend, and how it is shared among them."""
