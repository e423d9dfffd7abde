"""Questions about a reply that take many requests to answer."""
