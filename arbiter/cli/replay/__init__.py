"""`arbiter replay`: a record as text or as a page, or one of its decisions put to a bot."""
