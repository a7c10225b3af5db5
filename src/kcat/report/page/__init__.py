"""The report: one web page that holds its own data, pictures and sound.

Python gathers the content as JSON. The scripts in `assets` lay it out, and only ever set text.
"""
