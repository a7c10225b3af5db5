"""The default system, `texture`, and `pretrained`, which adds an encoder to it."""
