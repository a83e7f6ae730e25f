"""Runs a module's checks on a submission and writes the report."""
