"""The self-contained HTML report of one table."""
