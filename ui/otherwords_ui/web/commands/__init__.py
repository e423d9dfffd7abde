"""What the page can ask for. Arguments are checked against the annotations.

Each module lists its COMMANDS, which change something, and its QUESTIONS, which do not.
"""
