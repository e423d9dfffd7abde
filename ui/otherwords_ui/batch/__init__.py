"""Ask a model about every row of a table."""
