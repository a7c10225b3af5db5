"""From labelled features to models."""
