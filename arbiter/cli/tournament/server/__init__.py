"""The commands for tournaments on a server, such as `arbiter tournament create`."""
