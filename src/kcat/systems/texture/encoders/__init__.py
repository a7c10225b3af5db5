"""Pretrained networks whose states the `pretrained` system adds to the texture features."""
