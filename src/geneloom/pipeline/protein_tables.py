"""What the layers stage exports of proteins: families, alignments and a new organism's references."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from geneloom.config import Config
from geneloom.graph.database import Database
from geneloom.graph.export import Exporter
from geneloom.graph.metapath import Metapath
from geneloom.labels.families import join_families, mixed_groups
from geneloom.labels.new_organism import reference_species, within_reference
from geneloom.layer_paths import evidence_sources
from geneloom.store.names import reference_layer_file


def gene_tables(config: Config, database: Database, graph: Exporter) -> dict[str, pd.DataFrame]:
    """The genes with their groups and, if the study has proteins, the alignments that add to the groups."""
    proteins = config.sources_of("proteins")
    if not proteins:
        return {"genes": graph.gene_table.assign(group=graph.groups())}
    # Weak hits would chain most genes into one group, so only the other sources' homologs count in full.
    given = Exporter(database, config.target, evidence_sources(config) - proteins.keys()).groups()
    alignments, sequenced = graph.alignments(), graph.sequenced()
    genes = graph.gene_table.assign(
        group=join_families(graph.genes, given, alignments),
        mixed_group=mixed_groups(graph.genes, given, alignments, sequenced),
        sequenced=sequenced,
    )
    return {"genes": genes, "alignments": alignments}


def export_references(
    config: Config, database: Database, paths: Mapping[str, Metapath], out: Path
) -> tuple[dict[str, pd.DataFrame], list[Path]]:
    """For a new organism: a table of the references' genes, and the files of their layers, now written."""
    genes, files = [], []
    for species in reference_species(config):
        graph = Exporter(database, species, evidence_sources(config))
        genes.append(graph.gene_table[["gene"]].assign(species=species, sequenced=graph.sequenced()))
        for name, path in paths.items():
            if (inner := within_reference(path)) and inner[0] == species:
                files.append(reference_layer_file(out, name))
                graph.layer(name, inner[1]).save(files[-1])
    return {"references": pd.concat(genes, ignore_index=True)} if genes else {}, files
