"""A gene's annotations as a reader wants them: without the general terms that the specific ones imply."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.labels.ontology import Ontology


def specific_annotations(annotations: pd.DataFrame, ontology: Ontology, within: list[str]) -> pd.DataFrame:
    """The annotations that no other implies, with their terms' `name`, less those that only say "unknown".

    Args:
        annotations: At least the columns term and `within`.
        ontology: Their terms.
        within: A row can imply another only if they agree in these columns, such as gene and evidence.
    """
    terms = ontology.terms.get_indexer(annotations["term"])
    stated = (terms >= 0) & ~(ontology.unknown | ontology.roots)[terms]
    rows, terms = annotations[stated].assign(name=ontology.names[terms[stated]]), terms[stated]
    if rows.empty:
        return rows
    owners = rows.groupby(within, dropna=False, sort=False).ngroup().to_numpy()
    direct = sparse.csr_array((np.ones(len(rows), bool), (owners, terms)), (len(rows), len(ontology.terms)))
    implied = direct @ sparse.csr_array(sparse.triu(ontology.lineage, 1) + sparse.tril(ontology.lineage, -1))
    return rows[~implied.sorted_indices()[owners, terms]].drop_duplicates([*within, "term"])
