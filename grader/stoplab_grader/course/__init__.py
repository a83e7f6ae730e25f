"""Reads modules from their folders: the manifest, the lesson, the checks and the solution."""
