MATCH (gene:Gene)
RETURN gene.species AS species, collect(toStringOrNull(gene.id)) AS ids
