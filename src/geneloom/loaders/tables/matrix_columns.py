"""Which of a table's columns of numbers are samples, by their headings, and what their values are."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from geneloom.errors import InputError
from geneloom.loaders.spec import Scale
from geneloom.loaders.tables.cells import plain

NOT_VALUES = re.compile(
    r"chr|chrom|chromosome|strand|(gene|tx)?(start|end|stop)(position|pos|bp)?"
    r"|(gene|effective|eff|transcript|exon)?(length|width)(bp|kb)?"
    r"|entrez.*|(ncbi)?geneid|description|unnamed0"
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
        commonest = max(units, key=lambda unit: (units[unit], bool(unit)))
        example = json.dumps([name for name in samples if _unit(name) == commonest], ensure_ascii=False)
        raise InputError(
            f"{path} has columns of different sorts ({', '.join(unit or 'no unit' for unit in units)}). "
            f"Say which are the samples, as in:\n    fields = {{ counts = {example} }}"
        )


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
