"""Running a model over clips, recordings and live audio."""
