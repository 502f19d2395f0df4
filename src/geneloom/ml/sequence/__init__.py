"""Protein sequences in, arrays out: the homolog search and the ESM-2 embeddings."""
