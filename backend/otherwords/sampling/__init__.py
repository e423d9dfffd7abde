"""Pure functions from one row of logits to probabilities, and to the token that is drawn."""
