"""Exact counting of hitting sets by component caching and arithmetic circuits."""
