"""Options, and kinds of value, that several commands share."""
