"""What `arbiter balance` found, as text, JSON, CSV and a page."""
