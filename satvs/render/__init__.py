"""Formulas and terms as text and pictures."""
