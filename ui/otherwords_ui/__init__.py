"""The page and the command line. Internal: programs use `otherwords`."""
