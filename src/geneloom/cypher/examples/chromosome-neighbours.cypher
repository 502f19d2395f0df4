MATCH (g:Gene {species: $species})
WHERE EXISTS { (g)-[:NEAR]-() }
RETURN g.id AS gene LIMIT 1
