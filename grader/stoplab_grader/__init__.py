"""The grader: a module, files and a seed in, a report out. It knows nothing of people."""

__version__ = "0.2.0"
"""Stoplab's release. It stands here because every module's version includes it."""
