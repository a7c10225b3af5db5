"""Making, splitting and fetching data sets."""
