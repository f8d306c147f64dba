"""Active learning with membership queries."""
