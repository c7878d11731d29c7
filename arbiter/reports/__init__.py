"""Everything that is drawn or written for people."""
