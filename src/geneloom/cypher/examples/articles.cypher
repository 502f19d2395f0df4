MATCH (g:Gene {species: $species})
WHERE EXISTS { (g)-[:HOMOLOG_OF*0..1]->()-[:CITED_IN]->() }
RETURN g.id AS gene LIMIT 1
