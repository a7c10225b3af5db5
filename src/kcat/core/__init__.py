"""Values, errors and numerics that every layer shares."""
