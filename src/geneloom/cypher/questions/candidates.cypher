// Which genes of unknown function are the best candidates for a term, or for a term below it?
// :param term => '3.1'
MATCH (:Term {id: $term})<-[:CHILD_OF*0..]-(below:Term)
WITH DISTINCT below
MATCH (gene:Gene)-[p:PREDICTED]->(below)
WITH gene, p ORDER BY p.precision DESC, p.score DESC
WITH gene, collect(p)[0] AS p
RETURN p.rank AS rank, gene.id AS gene, p.precision AS precision, p.score AS score,
       [(gene)-[:HOMOLOG_OF]->(homolog) | coalesce(homolog.symbol, homolog.id)] AS homologs, endNode(p).id AS term
ORDER BY precision DESC, score DESC, rank
