"""Finding what sounds like a few examples, with no training."""
