"""A class: its people, what they are assigned, and their marks."""
