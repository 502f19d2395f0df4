MATCH (g:Gene {species: $species})
WHERE EXISTS { (g)-[:HOMOLOG_OF*0..1]->()-[:SIMILAR_TO]->() }
RETURN g.id AS gene LIMIT 1
