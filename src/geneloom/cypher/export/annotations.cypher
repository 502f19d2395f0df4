// Curated annotations only: predictions have a relationship type of their own.
MATCH (gene:Gene)-[r:ANNOTATED_WITH]->(term:Term) WHERE r.source IN $sources
RETURN id(gene) / 4096 AS part,
       collect([gene.id, gene.species, term.id, r.source, r.evidence, r.date]) AS annotations
