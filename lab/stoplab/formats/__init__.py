"""Reads what people type, and writes text safely to spreadsheets and terminals."""
