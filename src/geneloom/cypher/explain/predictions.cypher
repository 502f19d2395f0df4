MATCH (:Gene {id: $gene})-[p:PREDICTED {source: $source}]->(term:Term)
RETURN term.id AS term, term.name AS name, p.rank AS rank, p.score AS score, p.precision AS precision,
  p.held_out_precision AS held_out_precision, p.basis AS basis
ORDER BY precision DESC, score DESC, term
