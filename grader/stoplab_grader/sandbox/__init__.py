"""Throw-away places in which an attempt runs. Nothing inside one is trusted."""
