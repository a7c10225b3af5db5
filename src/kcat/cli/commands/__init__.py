"""One command in each module. Docstrings are the help, and end with an example."""
