"""Questions to a finished study: names of genes, gene lists and Cypher."""
