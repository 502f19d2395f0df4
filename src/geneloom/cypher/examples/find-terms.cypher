MATCH ()-[:ANNOTATED_WITH]->(t:Term) WHERE t.name <> ''
RETURN t.name AS text LIMIT 1
