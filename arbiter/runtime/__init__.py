"""The running server, apart from its protocols. Each folder is a subsystem, and the files serve them all."""
