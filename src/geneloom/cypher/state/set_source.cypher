MERGE (source:GeneloomSource {id: $name})
SET source += $properties
