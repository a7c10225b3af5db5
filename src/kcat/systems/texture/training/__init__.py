"""Training the `texture` system: the stages `learn-filters` and `train-texture`."""
