"""Running bots with no standing server: the runner, its worker pools and the output folder."""
