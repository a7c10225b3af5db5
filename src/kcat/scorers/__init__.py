"""From frames to scores: mixtures, neighbours and networks."""
