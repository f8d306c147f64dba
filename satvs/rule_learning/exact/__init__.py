"""Minimum consistent DNF: set cover by prime implicants."""
