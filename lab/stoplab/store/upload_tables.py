"""The tables of uploaded modules."""
