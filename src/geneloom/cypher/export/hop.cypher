// One hop of a metapath, in few rows: a row costs the driver as much as a hundred numbers.
MATCH <<pattern>>
WHERE r.source IN $sources
RETURN id(a) / 4096 AS part,
       collect(id(a)) AS starts, collect(id(b)) AS ends, collect(coalesce(r.weight, 1.0)) AS weights
