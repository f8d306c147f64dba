"""Interchangeable algorithms that count, enumerate and sample a version space."""
