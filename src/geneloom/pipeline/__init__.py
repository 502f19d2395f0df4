"""The stages of a run, each from what the one before it stored."""
