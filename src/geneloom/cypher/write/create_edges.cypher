// Each node of the batch is looked up once, and an edge names its two by their places in these lists.
WITH COLLECT {
       UNWIND range(0, size($start_ids) - 1) AS i
       MATCH (n:<<start>> {id: $start_ids[i]}) RETURN n ORDER BY i
     } AS starts,
     COLLECT {
       UNWIND range(0, size($end_ids) - 1) AS i
       MATCH (n:<<end>> {id: $end_ids[i]}) RETURN n ORDER BY i
     } AS ends
// A missing node would shift the places, so nothing is written without it.
WHERE size(starts) = size($start_ids) AND size(ends) = size($end_ids)
UNWIND range(0, size($start) - 1) AS i
WITH i, starts[$start[i]] AS a, ends[$end[i]] AS b
CREATE (a)-[:<<type>> {<<properties>>}]->(b)
RETURN count(*) AS written
