// A row for each start node and kind of edge, which begins as those of export/hop.cypher.
MATCH (a:<<start>>)-[r:<<type>>]->(b:<<end>>)
WITH a, coalesce(r.source, '') AS source, coalesce(r.type, r.condition) AS detail,
     collect(coalesce(toStringOrNull(b.id), '')) AS ends, collect(coalesce(r.weight, 1.0)) AS weights
RETURN toStringOrNull(a.id) AS start, ends, weights, source, detail
