"""The recognisers. Each has a folder, and the rest of kcat knows it through `base` alone."""
