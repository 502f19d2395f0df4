// The homologs that were found by aligning proteins, in any of the study's species.
MATCH (gene:Gene)-[r:HOMOLOG_OF]->(homolog:Gene) WHERE r.source IN $sources AND r.bits IS NOT NULL
RETURN gene.id AS gene,
       collect([gene.id, homolog.id, r.identity, r.length, r.coverage, r.bits]) AS alignments
