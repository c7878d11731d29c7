"""`arbiter bot`: a bot of any kind but gRPC, playing on a server."""
