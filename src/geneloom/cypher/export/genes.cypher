MATCH (gene:Gene {species: $species}) WHERE gene.loaded
RETURN collect([gene.id, gene.symbol, gene.description]) AS genes
