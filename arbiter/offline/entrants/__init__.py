"""One file for each kind of bot, and the process that a user's bot runs in."""
