"""Reads a class list from a CSV file, an Excel workbook or pasted lines."""
