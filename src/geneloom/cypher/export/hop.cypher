// One hop of a metapath: each start node with the ends and weights of its edges.
// A record holds a thousand of them, since it costs the driver as much as a hundred values.
MATCH (<<start>>)
WITH collect(a) AS nodes
UNWIND range(0, size(nodes), 1000) AS first
CALL {
  WITH nodes, first
  UNWIND nodes[first..first + 1000] AS a
  MATCH (a)<<arrow>>(b:<<end>>)
  WHERE r.source IN $sources
  WITH a, collect(coalesce(toStringOrNull(b.id), '')) AS ends, collect(coalesce(r.weight, 1.0)) AS weights
  RETURN collect([toStringOrNull(a.id), ends, weights]) AS rows
}
RETURN rows
