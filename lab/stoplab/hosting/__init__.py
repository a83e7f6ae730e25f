"""Starts and stops the lab on a machine, with Docker or without it."""
