MATCH (term:Term) WHERE term.loaded
RETURN term.id AS term, term.name AS name, term.namespace AS namespace,
       [(term)-[r:CHILD_OF]->(parent) WHERE r.source IN $sources | parent.id] AS parents
