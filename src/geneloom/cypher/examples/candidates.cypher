MATCH ()-[p:PREDICTED {rank: 1}]->(t:Term)
RETURN t.id AS term ORDER BY p.precision DESC LIMIT 1
