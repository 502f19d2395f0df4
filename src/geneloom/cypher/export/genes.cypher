MATCH (gene:Gene {species: $species}) WHERE gene.loaded
RETURN collect([gene.id, gene.symbol, gene.description, gene.chromosome, gene.start, gene.end]) AS genes
