// Shaped as export/hop.cypher, with a row for each kind of edge in each part.
MATCH (a)-[r:<<type>>]->(b)
RETURN id(a) / 4096 AS part, coalesce(r.source, '') AS source, coalesce(r.type, r.condition) AS detail,
       collect(id(a)) AS starts, collect(id(b)) AS ends, collect(coalesce(r.weight, 1.0)) AS weights
