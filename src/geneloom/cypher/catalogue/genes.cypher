// The genes of every species, in few rows: a row costs the driver as much as a hundred values.
MATCH (gene:Gene) WHERE gene.loaded
RETURN right(elementId(gene), 2) AS part,
       collect([gene.id, gene.species, gene.symbol, gene.description, coalesce(gene.aliases, [])]) AS genes
