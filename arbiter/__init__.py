"""A headless referee for Color Clash and Clash. Its Python API is the package arbiter_client."""
