// One hop of a metapath from some nodes, and only to the nodes `ends` if those are given.
// Each end comes with its degree, by which hubs are weighted down.
// The lists come in a map, since Neo4j plans a query anew for each size of a list parameter.
UNWIND $nodes.starts AS start
MATCH (a:<<label>> {id: start})
MATCH <<pattern>>
WHERE ($nodes.ends IS NULL OR b.id IN $nodes.ends) AND r.source IN $sources
WITH a, collect([
  b.id, coalesce(r.weight, 1.0), COUNT { (b)-[:<<type>>]-() }, [<<details>>],
  CASE WHEN r.directed THEN startNode(r) = a END
]) AS links
RETURN a.id AS start, COUNT { (a)-[:<<type>>]-() } AS degree, links
