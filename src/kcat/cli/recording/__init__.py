"""`record` on a terminal or in a script."""
