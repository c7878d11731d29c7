"""The sandbox in which a stranger's bot runs, and the copy of its files that it sees there."""
