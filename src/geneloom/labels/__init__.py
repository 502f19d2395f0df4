"""The ontology, which genes are known, and gene families."""
