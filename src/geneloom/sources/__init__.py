"""One file for each kind of source. `kind.Kind` says what such a file declares.

This list imports nothing, so that `geneloom --help` can offer the names at no cost.
"""

KINDS = {
    "annotations": "geneloom.sources.annotations:AnnotationsSource",
    "ontology": "geneloom.sources.ontology:OntologySource",
    "homologs": "geneloom.sources.homologs:HomologsSource",
    "citations": "geneloom.sources.citations:CitationsSource",
    "network": "geneloom.sources.network:NetworkSource",
    "expression": "geneloom.sources.expression:ExpressionSource",
    "positions": "geneloom.sources.positions:PositionsSource",
    "aliases": "geneloom.sources.aliases:AliasesSource",
    "proteins": "geneloom.sources.proteins:ProteinsSource",
    "domains": "geneloom.sources.domains:DomainsSource",
}
"""The class of each kind, by the name that a study file gives as `kind`."""
