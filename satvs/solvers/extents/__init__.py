"""Unions of intersections of row sets, searched by their extents. Nothing here knows a table."""
