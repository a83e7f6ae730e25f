"""Marks what a teacher downloads from a school's system, and writes the results to files."""
