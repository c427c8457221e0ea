"""Looks closely at a single call for what its outcome does not show. The gate asks for this on a sample of inputs."""
