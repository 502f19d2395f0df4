MATCH (gene:Gene {species: $species}) WHERE gene.protein_length IS NOT NULL
RETURN collect(gene.id) AS genes
