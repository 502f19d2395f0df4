"""The other names of a matrix's genes, from the study's aliases sources, with no database."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from geneloom.loaders.fetch import locate
from geneloom.loaders.identifiers.resolver import Resolver
from geneloom.loaders.identifiers.species import resolve_species
from geneloom.loaders.table import Table
from geneloom.pipeline.expression.section import alias_sources
from geneloom.progress import say
from geneloom.store.workspace import Workspace


def aliases_of(workspace: Workspace, genes: Sequence[str]) -> dict[str, list[str]]:
    """For each gene that has any, its aliases that name no other gene, its symbol first."""
    sources = alias_sources(workspace.config)
    if not sources:
        return {}
    tables = {
        name: source.read(locate(source, workspace.data), [], Resolver()) for name, source in sources.items()
    }
    # No source can have an empty name, and the first table decides which sort of ID the genes have.
    _, resolved = resolve_species({"": Table.of(gene=list(genes))} | tables, pattern=None)
    rows = pd.concat([resolved[name][0].rows[["gene", "alias"]] for name in sources]).astype(str)
    rows = rows.assign(upper=rows["alias"].str.upper())
    rows = rows[rows["upper"] != rows["gene"].str.upper()].drop_duplicates(["gene", "upper"])
    # A name that is one gene's symbol and another's synonym means the first.
    rows = rows.assign(is_symbol=~rows["gene"].duplicated())
    rows = rows[rows["is_symbol"] == rows.groupby("upper")["is_symbol"].transform("any")]
    rows = rows.drop_duplicates("upper", keep=False)
    own = Resolver(genes)
    found = {
        gene: names.tolist()
        for name, names in rows.groupby("gene")["alias"]
        if (gene := own.locus(str(name)))
    }
    say(f"{len(found):,} of the matrix's {len(genes):,} genes have aliases in {', '.join(sources)}")
    return found
