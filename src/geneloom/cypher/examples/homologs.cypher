MATCH (g:Gene {species: $species})
WHERE EXISTS { MATCH (g)-[:HOMOLOG_OF]-() RETURN 1 AS found UNION MATCH (g)-[:IN_GROUP*2]-(other) WHERE other <> g RETURN 1 AS found }
RETURN g.id AS gene LIMIT 1
