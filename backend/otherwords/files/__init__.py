"""Files as people and spreadsheets save them."""
