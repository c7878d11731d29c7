"""The web port: Connect, gRPC-Web and the web client."""
