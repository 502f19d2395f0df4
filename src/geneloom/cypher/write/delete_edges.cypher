// Neo4j reuses the element ID of a deleted edge, so the edge must also be the one that was read.
UNWIND range(0, size($element) - 1) AS i
MATCH (a)-[r]->(b) WHERE elementId(r) = $element[i]
WITH i, a, r, b
WHERE type(r) = '<<type>>' AND r.source = $source
  AND coalesce(toStringOrNull(a.id), '') = $start_ids[$start[i]]
  AND coalesce(toStringOrNull(b.id), '') = $end_ids[$end[i]]
DELETE r
RETURN count(*) AS written
