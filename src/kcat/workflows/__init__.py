"""Jobs that take several steps: training from a source, cross-validation, clustering."""
