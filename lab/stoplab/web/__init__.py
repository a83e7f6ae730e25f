"""The `lab` service: its API and its pages."""
