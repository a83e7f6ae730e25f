"""Reads a learner's files into a submission that can be marked."""
