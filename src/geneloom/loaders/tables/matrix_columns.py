"""Which of a table's columns of numbers are samples, and what their values are."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.spec import Scale
from geneloom.loaders.tables.cells import plain

NOT_VALUES = re.compile(
    r"chr|chrom|chromosome|strand|(gene|tx)?(start|end|stop)(position|pos|bp)?"
    r"|(gene|effective|eff|transcript|exon)?(length|width)(bp|kb)?"
    r"|(gene|tx|cds|protein)len(gth)?|(pct|perc(ent(age)?)?|gene)gc|gc(pct|perc(ent(age)?)?|frac(tion)?)|mw(k?da)?|calcpi"
    r"|entrez.*|(ncbi)?geneid|(ncbi)?tax(on)?id|description|unnamed0"
    r"|time(point)?(h|hours|min|days)?|condition|rep(licate)?|batch"
)
"""Numbers about a gene or a sample, whichever way the table lies."""

_FOLD_CHANGE = re.compile(r"(?i)log.?2?.?fc(?![a-z])|fold.?change")
_STATISTIC = re.compile(
    r"(?i)pvalue|basemean|lfcse|(?<![a-z])([pq].?val(ue)?s?|p.?adj(ust(ed)?)?|fdr)(?![a-z])"
)
_WITH_STATISTICS = re.compile(
    r"t|lr|z|b?se|seb|l?fc|(test)?stat|aveexpr|logcpm|sig(nificant)?|dispersion|pct\d|(mean|avg|var).*|.*(var|sq)"
)
"""The other columns of DESeq2, edgeR, limma, Seurat and sleuth. Elsewhere these words may name samples."""
_MIN_SAMPLES = 3
"""Fewer columns beside a test's statistics are its coefficients or its groups' means."""
_SUMMARY = re.compile(
    r"(row|gene)?(mean|median|average|avg|sum|total|stdev|variance)s?(expression|counts?|tpm|fpkm)?"
    r"|cluster(id)?|module|rank|.*gccontent|copies|exons|gweight|gorder|index"
)
_WITH_SUMMARY = re.compile(r"sd|std|sem|var|cv|max|min")
"""Alone, SD may as well be short days."""
_UNIT = re.compile(
    r"(?i)(?<![a-z])(?:norm(?:ali[sz]ed)?|(?:read)?counts?|[fr]pkm|[tc]pm|vst|rlog|abundance|length|lfq|intensity"
    r"|mean|average|stdev|sem)(?![a-z])"
)
_MIN_GENES = 20
"""Fewer say too little about a column's distribution."""
_APART, _ALIKE = 0.4, 0.6
"""The Kolmogorov-Smirnov distance from the other columns that makes a column odd, and the rank correlation
with them that clears it. A narrow distribution, as of GC content, is 0.5 or more from a wide one."""
_TRANSFORMED = re.compile(r"(?i)log|vst|voom|z.?score|ratio")


def sample_columns(headings: Sequence[str], path: Path) -> list[int]:
    """Of the headings of a table's numbers, with genes in rows, those that are samples.

    >>> sample_columns(["ctl", "salt", "leaf_drought", "log2FoldChange", "padj"], Path("de.csv"))
    [0, 1, 2]
    """
    words = [plain(heading) for heading in headings]
    tested = any(map(_FOLD_CHANGE.search, headings)) or {"pval", "qval"} <= set(words)
    others = {
        at
        for at, heading in enumerate(headings)
        if _STATISTIC.search(heading) or _FOLD_CHANGE.search(heading)
    }
    others |= {at for at, word in enumerate(words) if _SUMMARY.fullmatch(word)}
    if others:
        others |= {at for at, word in enumerate(words) if _WITH_SUMMARY.fullmatch(word)}
    if tested:
        letters = ("B", "F") if "aveexpr" in words else ("F",) if "logcpm" in words else ()
        others |= {
            at for at, word in enumerate(words) if _WITH_STATISTICS.fullmatch(word) or headings[at] in letters
        }
    samples = [at for at in range(len(headings)) if at not in others]
    if len(samples) < (_MIN_SAMPLES if tested else 1):
        raise InputError(
            f"{path} holds statistics ({', '.join(headings[:8])}) and no samples. Give each sample's "
            "expression, such as the counts that were tested. If some of these are samples, list them in "
            "fields.counts."
        )
    _check_units([headings[at] for at in samples], path)
    return samples


def _check_units(samples: list[str], path: Path) -> None:
    """Refuse headings that name different units, or of which only some name one."""
    units = Counter(map(_unit, samples))
    named = [unit for unit in units if unit and unit != "norm"]  # Alone, that may be normoxia.
    if len(units) > 1 and named:
        likeliest = sorted(units, key=lambda unit: (not unit, -units[unit]))[:3]
        examples = (_listing([name for name in samples if _unit(name) == unit]) for unit in likeliest)
        raise InputError(
            f"{path} has columns of different sorts ({', '.join(unit or 'no unit' for unit in units)}). "
            f"Say which are the samples, as in:\n" + "\nor\n".join(examples)
        )


def _listing(samples: Sequence[str]) -> str:
    return f"    fields = {{ counts = {json.dumps(list(samples), ensure_ascii=False)} }}"


def check_alike(samples: Sequence[str], values: np.ndarray, path: Path, excluded: Sequence[str]) -> None:
    """Refuse a column that may hold a property of the genes, such as their mass, under any heading.

    Args:
        values: Genes by samples.
        excluded: The samples that will be left out in any case.
    """
    spread = pd.DataFrame(values[:: len(values) // 500 + 1])
    kept = [at for at, name in enumerate(samples) if name not in excluded]
    # Samples are mostly numbered, and properties are not.
    for at in [at for at in kept if not re.search(r"\d", samples[at])][:50]:
        own, others = spread[at].dropna(), spread[[other for other in kept[:50] if other != at]]
        # GC is also short for guard cells and germinal centres.
        is_gc = plain(samples[at]) == "gc" and (own.between(0.1, 0.9).all() or own.between(10, 90).all())
        if others.size and (is_gc or _stands_apart(own, others)):
            raise InputError(
                f"{path}: column {samples[at]} may describe the genes, as its values are unlike a sample's. "
                f"Remove it, or leave it out with:\n    exclude_samples = "
                f"{json.dumps([*excluded, samples[at]], ensure_ascii=False)}\n"
                "If it is a sample, list all the samples in fields.counts."
            )


def _stands_apart(own: pd.Series, others: pd.DataFrame) -> bool:
    """Whether a column is never 0, lies elsewhere than the others, and does not rise and fall with them.

    A failed library has zeros, another tissue has values in the same range, and a deeper one correlates.
    """
    pooled = np.sort(others.stack().dropna().to_numpy())
    if min(len(own), len(pooled)) < _MIN_GENES or own.min() <= 0:
        return False
    points, ordered = np.concatenate([own, pooled]), np.sort(own)
    below = [np.searchsorted(side, points, "right") / len(side) for side in (ordered, pooled)]
    ranks = others.loc[own.index].rank().assign(own=own.rank()).corr()["own"].drop("own")
    return np.abs(below[0] - below[1]).max() > _APART and not ranks.max() > _ALIKE


def stated_scale(samples: Sequence[str], path: Path) -> Scale | None:
    """What the values are, if every sample's heading, or else the file's name, gives the unit.

    >>> stated_scale(["a", "b"], Path("gene_counts.tsv")), stated_scale(["a_TPM"], Path("m.tsv"))
    ('counts', 'linear')
    """
    labels = samples if all(map(_unit, samples)) else [path.name]
    if any(map(_TRANSFORMED.search, [*labels, path.name])):
        return None
    scales: dict[str, Scale] = {"count": "counts", "tpm": "linear", "fpkm": "linear", "rpkm": "linear"}
    return scales.get(_unit(labels[0]))


def _unit(label: str) -> str:
    return " ".join(re.sub("^read|s$|ali.ed$", "", unit.lower()) for unit in _UNIT.findall(label))
