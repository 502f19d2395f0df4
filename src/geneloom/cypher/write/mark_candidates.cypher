// Browser styles a node by its labels alone, so a label is what sets a predicted gene apart from its evidence.
MATCH (gene:Gene)
WITH gene, EXISTS { (gene)-[:PREDICTED {source: $source}]->() } AS predicted
WHERE predicted XOR gene:<<label>>
FOREACH (_ IN CASE WHEN predicted THEN [1] ELSE [] END | SET gene:<<label>>)
FOREACH (_ IN CASE WHEN predicted THEN [] ELSE [1] END | REMOVE gene:<<label>>)
