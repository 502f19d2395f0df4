MATCH (gene:Gene {species: $species})-[r:NOT_ANNOTATED_WITH]->(term:Term) WHERE r.source IN $sources
RETURN collect(DISTINCT [gene.id, term.id, r.source]) AS negations
