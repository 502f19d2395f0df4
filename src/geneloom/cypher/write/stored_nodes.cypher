MATCH (n:<<label>>) WHERE n.loaded IS NOT NULL
// A hundred parts, since one row for all would be too large and a row for each too slow.
RETURN right(elementId(n), 2) AS part, collect([key IN $keys | n[key]]) AS nodes
