"""Everything that touches a file, a pipe or a sound card."""
