"""Parsing, comparison, simplification and printing of formulas."""
