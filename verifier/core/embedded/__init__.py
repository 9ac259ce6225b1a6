"""A small model that LAV runs itself, so that it works without a key or another server."""
