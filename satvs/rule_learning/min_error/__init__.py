"""Hypotheses with the minimum number of misclassified rows."""
