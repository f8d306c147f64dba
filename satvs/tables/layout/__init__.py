"""Detection of the header and the data rows of a table."""
