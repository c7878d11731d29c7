"""Live matches: commits, clocks, watchers and seating."""
