MATCH (n:<<label>>) WHERE n.loaded IS NOT NULL
RETURN id(n) / 4096 AS part, collect([key IN $keys | n[key]]) AS nodes
