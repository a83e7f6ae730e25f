"""The tables of comments on attempts."""
