"""The tables of a live lesson."""
