"""The output folder: every file's name, typed records, and what is up to date."""
