"""Learned rules without their training rows: prediction, storage and export as code."""
