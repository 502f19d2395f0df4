"""From the IDs in files to genes, and how sources join."""
