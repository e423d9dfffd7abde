"""The HTTP API, and the guards in front of it and the page."""
