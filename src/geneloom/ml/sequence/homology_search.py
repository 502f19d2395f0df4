"""The homolog search: a seed prefilter, then Smith-Waterman alignment by Opal."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyopal
from scoring_matrices import ScoringMatrix

from geneloom.ml.kernels.compiled import kernel, on_all_cores, spans
from geneloom.ml.sequence.residues import BLOSUM62, LETTERS, Residues
from geneloom.ml.sequence.seeds import find_candidates
from geneloom.progress import track

HIT = np.dtype(
    [
        ("query", np.int32),
        ("subject", np.int32),
        ("bits", np.float64),
        ("evalue", np.float64),
        ("identity", np.float64),
        ("length", np.int32),
        ("query_coverage", np.float64),
        ("subject_coverage", np.float64),
    ]
)
"""One local alignment. `length` counts its columns, and `identity` is the share of them that match."""

MAX_ALIGNED = 5000
"""Only this many residues of a protein are searched: tracing an alignment takes 12 bytes for each pair."""

# BLAST's default gap costs, and the Karlin-Altschul parameters of BLOSUM62 with them.
_GAP_OPEN, _GAP_EXTEND, _LAMBDA, _K = 11, 1, 0.267, 0.041
_MATRIX = ScoringMatrix(BLOSUM62[:-1, :-1].tolist(), LETTERS[:-1])
# In Opal's alignments, D is a residue of the query alone and I one of the subject alone.
_QUERY_ONLY, _SUBJECT_ONLY = ord("D"), ord("I")
_QUERIES_AT_ONCE = 500


def find_homologs(
    queries: Sequence[str],
    subjects: Sequence[str] | None = None,
    *,
    most: int = 10,
    max_evalue: float = 1e-3,
    suggested: np.ndarray | None = None,
) -> np.ndarray:
    """Find each query's closest homologs among the subjects, or among the other queries.

    Args:
        queries: Protein sequences in capital letters.
        subjects: The proteins to search. Without them, each pair of queries is given once.
        most: How many subjects are aligned for each query.
        max_evalue: The most hits of that score that chance may give a query.
        suggested: Rows of a query's and a subject's position, which are aligned whatever their seeds.

    Returns:
        An array of `HIT`, sorted by query and then by falling score.

    >>> ubiquitin = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
    >>> nedd8 = "MLIKVKTLTGKEIEIDIEPTDKVERIKERVEEKEGIPPQQQRLIYSGKQMNDEKTAADYKILGGSVLHLVLALRGG"
    >>> find_homologs([ubiquitin], [nedd8])["identity"].round(2)
    array([0.58])
    """
    ours = Residues.encode([query[:MAX_ALIGNED] for query in queries])
    theirs = ours if subjects is None else Residues.encode([subject[:MAX_ALIGNED] for subject in subjects])
    candidates = find_candidates(ours, theirs, most)
    pairs = np.column_stack([np.nonzero(candidates >= 0)[0], candidates[candidates >= 0]])
    if suggested is not None:
        pairs = np.unique(np.vstack([pairs, suggested]), axis=0)
    if ours is theirs:
        pairs = _once_each(pairs)
    hits = _align(ours, theirs, pairs)
    lengths = ours.lengths[hits["query"]]
    if ours is theirs:
        lengths = np.minimum(lengths, ours.lengths[hits["subject"]])
    hits["evalue"] = lengths * float(theirs.lengths.sum()) * 2 ** -hits["bits"]
    hits = hits[hits["evalue"] <= max_evalue]
    return hits[np.lexsort((-hits["bits"], hits["query"]))]


def _once_each(pairs: np.ndarray) -> np.ndarray:
    """The protein with more pairs becomes the query, since Opal aligns up to 32 subjects in one pass."""
    pairs = np.unique(np.sort(pairs), axis=0)
    counts = np.bincount(pairs.ravel())
    turned = counts[pairs[:, 1]] > counts[pairs[:, 0]]
    pairs[turned] = pairs[turned, ::-1]
    return pairs[np.argsort(pairs[:, 0], kind="stable")]


def _align(queries: Residues, subjects: Residues, pairs: np.ndarray) -> np.ndarray:
    """A `HIT` for each pair, but for its E-value. The pairs are sorted by query; 0 bits mean no match."""
    hits = np.zeros(len(pairs), HIT)
    query_text, subject_text = queries.masked_text(), subjects.masked_text()
    bounds = np.searchsorted(pairs[:, 0], np.arange(len(query_text) + 1))
    # Opal's opening cost includes the gap's first residue.
    aligner = pyopal.Aligner(_MATRIX, gap_open=_GAP_OPEN + _GAP_EXTEND, gap_extend=_GAP_EXTEND)

    def align(query: int) -> None:
        rows = range(bounds[query], bounds[query + 1])
        database = pyopal.Database([subject_text[pairs[row, 1]] for row in rows], aligner.alphabet)
        for row, found in zip(rows, aligner.align(query_text[query], database, mode="full"), strict=True):
            if not found.alignment:
                continue
            subject = pairs[row, 1]
            score, identical = _rescore(
                np.frombuffer(found.alignment.encode(), np.uint8),
                (queries.codes, queries.masked, queries.bias),
                (subjects.codes, subjects.masked, subjects.bias),
                queries.starts[query] + found.query_start,
                subjects.starts[subject] + found.target_start,
            )
            bits, length = (_LAMBDA * score - np.log(_K)) / np.log(2), len(found.alignment)
            query_coverage = (found.query_end + 1 - found.query_start) / queries.lengths[query]
            subject_coverage = (found.target_end + 1 - found.target_start) / subjects.lengths[subject]
            hits[row] = query, subject, bits, 0, identical / length, length, query_coverage, subject_coverage

    with_pairs = np.unique(pairs[:, 0]).tolist()
    for span in track(spans(len(with_pairs), _QUERIES_AT_ONCE), "Aligning proteins"):
        on_all_cores(align, with_pairs[span])
    return hits


@kernel
def _rescore(
    columns: np.ndarray, query: tuple[np.ndarray, ...], subject: tuple[np.ndarray, ...], i: int, j: int
) -> tuple[float, int]:
    """An alignment's best score less the bias of composition, and its number of identical residues."""
    score, best, identical, previous = 0.0, 0.0, 0, 0
    for column in columns:
        if column in (_QUERY_ONLY, _SUBJECT_ONLY):
            score -= _GAP_EXTEND if column == previous else _GAP_OPEN + _GAP_EXTEND
        else:
            score += BLOSUM62[query[1][i], subject[1][j]] - 0.5 * (query[2][i] + subject[2][j])
            identical += query[0][i] == subject[0][j]
        score = max(score, 0.0)
        best = max(best, score)
        i += column != _SUBJECT_ONLY
        j += column != _QUERY_ONLY
        previous = column
    return best, identical
