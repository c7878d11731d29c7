"""A bot of any kind but gRPC, playing on a server through the SDK."""
