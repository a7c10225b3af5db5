"""The scene paper's k-nearest-neighbour system."""
