"""What the page can ask for. Arguments are checked against the annotations."""
