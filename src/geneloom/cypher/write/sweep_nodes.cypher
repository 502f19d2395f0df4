// A node that no source lists any more stays only if a user has added something to it.
MATCH (n:<<label>>) WHERE n.loaded = false AND NOT (n)--() AND size(labels(n)) = 1
  AND all(key IN keys(n) WHERE key IN ['id', 'loaded', 'given'] + coalesce(split(n.given, ' '), $keys))
DELETE n
