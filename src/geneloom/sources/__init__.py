"""One file for each kind of source. `kind.Kind` says what such a file declares.

This list imports nothing, so that `geneloom --help` can offer the names at no cost.
"""

KINDS = {
    "annotations": "geneloom.sources.annotations:Annotations",
    "ontology": "geneloom.sources.ontology:Ontology",
    "homologs": "geneloom.sources.homologs:Homologs",
    "citations": "geneloom.sources.citations:Citations",
    "network": "geneloom.sources.network:Network",
    "expression": "geneloom.sources.expression:Expression",
    "positions": "geneloom.sources.positions:Positions",
    "aliases": "geneloom.sources.aliases:Aliases",
    "proteins": "geneloom.sources.proteins:Proteins",
    "domains": "geneloom.sources.domains:Domains",
}
"""The class of each kind, by the name that a study file gives as `kind`."""
