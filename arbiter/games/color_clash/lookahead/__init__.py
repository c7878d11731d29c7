"""The forward model: positions sampled from a view, which a bot can play on."""
