"""The sandbox that is a Docker container."""
