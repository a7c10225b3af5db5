"""Running front ends and models over recordings and streams."""
