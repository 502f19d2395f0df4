"""One file for each named format: how it is recognised, and how it is read."""
