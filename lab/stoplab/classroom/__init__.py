"""The rules of a class: its people, their assignments and their marks."""
