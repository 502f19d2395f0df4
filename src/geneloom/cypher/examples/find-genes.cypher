MATCH (g:Gene) WHERE g.loaded
RETURN coalesce(g.symbol, g.id) AS text LIMIT 1
