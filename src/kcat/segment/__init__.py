"""Finding borders without a model."""
