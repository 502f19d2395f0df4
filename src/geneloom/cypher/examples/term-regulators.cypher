MATCH (:Gene)-[:INTERACTS_WITH {directed: true}]->()<-[:HOMOLOG_OF*0..1]-()-[:ANNOTATED_WITH]->(t:Term)
RETURN t.id AS term LIMIT 1
