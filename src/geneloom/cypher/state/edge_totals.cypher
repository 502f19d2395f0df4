MATCH ()-[r:<<type>>]->()
RETURN r.source AS source, count(*) AS edges, sum(toFloatOrNull(r.weight)) AS weight
