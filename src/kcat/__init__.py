"""Learn to recognise everyday sounds from a few labelled examples."""

__version__ = "0.1.0"
