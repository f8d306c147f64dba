"""The version space and its queries."""
