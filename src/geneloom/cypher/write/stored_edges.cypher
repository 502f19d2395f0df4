MATCH (a)-[r:<<type>> {source: $source}]->(b)
WITH a, collect([elementId(r), coalesce(toStringOrNull(b.id), '')] + [key IN $keys | r[key]]) AS edges
RETURN coalesce(toStringOrNull(a.id), '') AS start, edges
