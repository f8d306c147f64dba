"""Conversion of files and frames to datasets, and of results to CSV."""
