MATCH (g:Gene {species: $species})
WHERE EXISTS { (g)-[:HOMOLOG_OF*0..1]->()-[:INTERACTS_WITH]->() }
RETURN g.id AS gene LIMIT 1
