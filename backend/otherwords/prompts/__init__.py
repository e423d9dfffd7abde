"""From text and messages to the exact token ids that the model reads."""
