"""Enumeration, counting and sampling of the hitting sets of a hypergraph."""
