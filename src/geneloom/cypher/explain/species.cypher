MATCH (gene:Gene)
RETURN gene.species AS species, collect(id(gene)) AS numbers
