"""Reads a class list as a school has it: CSV, xlsx or pasted lines."""
