// Curated annotations only: predictions have a relationship type of their own.
MATCH (gene:Gene)-[r:ANNOTATED_WITH]->(term:Term) WHERE r.source IN $sources
// A hundred parts, since one row for all would be too large and a row for each too slow.
RETURN right(elementId(gene), 2) AS part,
       collect([gene.id, gene.species, term.id, r.source, r.evidence, r.date]) AS annotations
