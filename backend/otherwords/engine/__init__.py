"""Token ids in, records out."""
