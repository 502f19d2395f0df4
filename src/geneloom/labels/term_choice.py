"""Which terms a model learns, and which of them the user asked for."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from geneloom.config import Function
from geneloom.errors import StudyError
from geneloom.labels.ontology import Ontology

NEARLY_ALL = 0.9
"""A term that more of the known genes have tells no gene from another."""


def fitting_terms(settings: Function, ontology: Ontology, sizes: np.ndarray, known: int) -> np.ndarray:
    """Positions of the terms whose numbers of genes, `sizes`, and whose level fit the settings."""
    fits = (sizes >= settings.min_genes) & (sizes <= (settings.max_genes or NEARLY_ALL * known))
    if settings.level:
        fits &= ontology.levels() == settings.level
    return np.flatnonzero(fits & ~ontology.roots)


def named_terms(names: Sequence[str], ontology: Ontology, sizes: np.ndarray) -> np.ndarray:
    """Positions of the terms that a user named, each once and in the order given."""
    positions = np.array(list(dict.fromkeys(ontology.positions(names))), int)
    for term in ontology.terms[positions[ontology.roots[positions]]]:
        raise StudyError(f"The term {term} is a root of GO, which says nothing of a gene. Leave it out.")
    for term in ontology.terms[positions[sizes[positions] == 0]]:
        raise StudyError(f"The term {term} has no genes of known function to learn from. Leave it out.")
    return positions


def in_natural_order(positions: np.ndarray, ontology: Ontology) -> np.ndarray:
    """The distinct terms by their codes, with 1.2 before 1.10."""

    def key(position: int) -> list[str | int]:
        parts = re.split(r"([0-9]+)", ontology.terms[position])
        return [int(part) if place % 2 else part for place, part in enumerate(parts)]

    return np.array(sorted(np.unique(positions), key=key), int)
