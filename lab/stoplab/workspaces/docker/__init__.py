"""Workspaces that are Docker containers."""
