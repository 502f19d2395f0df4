MATCH (gene:Gene) WHERE (gene)-[:HOMOLOG_OF]-()
RETURN collect([gene.id, gene.species, gene.symbol, gene.description]) AS genes
