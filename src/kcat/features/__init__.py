"""From samples to frames, and transforms of frames."""
