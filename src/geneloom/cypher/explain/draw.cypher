UNWIND $paths AS ids UNWIND range(1, size(ids) - 1) AS i
MATCH (a:<<labels>> {id: ids[i - 1]})-[r:!PREDICTED]-(b {id: ids[i]})
RETURN DISTINCT a, r, b
