"""Trained recognisers: a front end, a scorer and a graph in one file."""
