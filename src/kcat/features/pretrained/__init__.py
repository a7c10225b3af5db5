"""What the `pretrained` system adds to the texture features: the states of Whisper's encoder."""
