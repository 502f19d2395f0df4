"""predictions.tsv as the questions need it: with every column, and by any term that a row implies."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from geneloom.graph.schema import NEAR
from geneloom.labels.annotation_index import AnnotationIndex
from geneloom.labels.ontology import Ontology
from geneloom.ml.function.bases import FAMILY, NETWORK, TANDEM
from geneloom.ml.function.weak_leads import is_weak
from geneloom.store import names
from geneloom.store.records import read_layer_summaries
from geneloom.store.tables import read_result


def read_predictions(out: Path, annotation_index: AnnotationIndex) -> pd.DataFrame:
    """predictions.tsv, always with basis, held_out_precision and mixed_family.

    Release 0.2.0 stored none of these, and its precision was that of held-out genes. Its predictions count as
    family transfer if a gene of the same homolog group has the term, else as tandem neighbours if the
    chromosome is their main evidence.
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
    basis = np.select([in_family, np.array(beside, bool)], [FAMILY, TANDEM], NETWORK)
    return predictions.assign(held_out_precision=predictions["precision"], basis=basis, mixed_family=None)


def weak_rows(predictions: pd.DataFrame) -> np.ndarray:
    """For each row of predictions.tsv, whether it `is_weak`."""
    return np.fromiter(map(is_weak, predictions["precision"], predictions["evidence"] != ""), bool)


def implying(ontology: Ontology, listed: pd.Index, terms: pd.Index) -> sparse.csr_array:
    """`listed` by `terms`, true where a prediction of the first is also one of the second.

    predictions.tsv leaves out an ancestor that is about as precise as its descendant, so a term's candidates
    are spread over its own rows and those of the terms below it.
    """
    return ontology.lineage[ontology.terms.get_indexer(listed)][:, ontology.terms.get_indexer(terms)]
