MATCH (n:<<label>>) WHERE n.loaded = true
RETURN collect(toStringOrNull(n.id)) AS ids
