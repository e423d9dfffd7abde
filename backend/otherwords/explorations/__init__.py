"""A conversation with every branch that was tried."""
