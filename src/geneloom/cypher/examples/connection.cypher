MATCH (g:Gene {species: $species})-[:HOMOLOG_OF|IN_GROUP|INTERACTS_WITH|SIMILAR_TO*2]-(other:Gene)
WHERE other <> g
RETURN g.id AS gene, other.id AS other_gene LIMIT 1
