"""Color Clash on the wire."""
