// What does the graph hold, and from which source?
MATCH (start)-[r]->(end)
RETURN CASE WHEN start:Gene THEN 'Gene' ELSE labels(start)[0] END AS from, type(r) AS relationship,
       CASE WHEN end:Gene THEN 'Gene' ELSE labels(end)[0] END AS to, r.source AS source, count(*) AS edges
ORDER BY relationship, source
