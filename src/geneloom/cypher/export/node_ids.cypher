// The condition keeps the IDs that are text, and lets the index give them.
MATCH (<<node>>) WHERE n.id STARTS WITH ''
RETURN collect(n.id) AS ids
