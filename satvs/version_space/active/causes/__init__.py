"""Combinatorial interaction testing with fault localisation: every cause of a failure.

The package runs no program and writes no file. `search.CauseSearch` is the entry point.
"""
