MATCH (source:GeneloomSource)
RETURN source.id AS name, source.key AS key, coalesce(source.types, []) AS types,
       source.edges AS edges, source.weight AS weight
