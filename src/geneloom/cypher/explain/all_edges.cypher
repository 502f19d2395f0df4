// Shaped as export/hop.cypher, with a row for each start node and kind of edge.
MATCH (a:<<start>>)
WITH collect(a) AS nodes
UNWIND range(0, size(nodes), 1000) AS first
CALL {
  WITH nodes, first
  UNWIND nodes[first..first + 1000] AS a
  MATCH (a)-[r:<<type>>]->(b:<<end>>)
  WITH a, coalesce(r.source, '') AS source, coalesce(r.type, r.condition) AS detail,
       collect(coalesce(toStringOrNull(b.id), '')) AS ends, collect(coalesce(r.weight, 1.0)) AS weights
  RETURN collect([toStringOrNull(a.id), ends, weights, source, detail]) AS rows
}
RETURN rows
