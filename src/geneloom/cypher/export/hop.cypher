// One hop of a metapath, with a row for each start node: a row costs the driver as much as a hundred values.
MATCH <<pattern>>
WHERE r.source IN $sources
WITH a, collect(coalesce(toStringOrNull(b.id), '')) AS ends, collect(coalesce(r.weight, 1.0)) AS weights
RETURN toStringOrNull(a.id) AS start, ends, weights
