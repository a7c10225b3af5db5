"""The frames and labelled examples that systems are trained on and run over."""
