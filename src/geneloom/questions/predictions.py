"""What a prediction rests on, for a folder whose predictions.tsv does not say."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.graph.schema import NEAR
from geneloom.labels.annotation_index import AnnotationIndex
from geneloom.store import names
from geneloom.store.records import read_layer_summaries
from geneloom.store.tables import read_result

FAMILY, TANDEM, NETWORK = BASES = ("family transfer", "tandem neighbour", "network evidence")


def read_predictions(out: Path, annotation_index: AnnotationIndex) -> pd.DataFrame:
    """predictions.tsv, always with a `basis`.

    Release 0.2.0 stored none. Its predictions count as family transfer if a gene of the same homolog group
    has the term, else as tandem neighbours if the chromosome is their main evidence.
    """
    predictions = read_result(out, names.PREDICTIONS)
    if "basis" in predictions:
        return predictions
    groups = annotation_index.gene_table["group"]
    genes, terms = annotation_index.labels.nonzero()
    annotated = pd.MultiIndex.from_arrays([groups.iloc[genes], annotation_index.ontology.terms[terms]])
    in_family = pd.MultiIndex.from_arrays([predictions["gene"].map(groups), predictions["term"]]).isin(
        annotated
    )
    positional = {name for name, layer in read_layer_summaries(out).items() if NEAR.type in layer["path"]}
    beside = [text.replace(";", " ").partition(" ")[0] in positional for text in predictions["evidence"]]
    return predictions.assign(basis=np.select([in_family, np.array(beside, bool)], [FAMILY, TANDEM], NETWORK))
