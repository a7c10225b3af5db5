"""Comparing hypotheses with references."""
