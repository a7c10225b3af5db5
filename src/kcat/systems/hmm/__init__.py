"""The thesis's systems: an HMM with Gaussian mixtures for each acoustic variant."""
