"""Which of a table's columns of numbers are samples, by their headings, and what their values are."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path

from geneloom.errors import InputError
from geneloom.loaders.spec import Scale
from geneloom.loaders.tables.cells import plain

NOT_VALUES = re.compile(
    r"chr|chrom|chromosome|start|end|stop|strand|(gene|effective|eff|transcript|exon)?(length|width)(bp|kb)?"
    r"|entrez.*|(ncbi)?geneid|description|time(point)?(h|hours|min|days)?|condition|rep(licate)?|batch|unnamed0"
)
"""Numbers about a gene or a sample, whichever way the table lies."""

_STATISTIC = re.compile(
    r".*(foldchange|log2?fc|pvalue|pval|padj|adjp|qvalue|qval|fdr|basemean|lfcse|svalue).*|stat|teststat|aveexpr|logcpm|fc|lfc"
)
_WITH_STATISTICS = re.compile(r"t|lr|z|se|sig(nificant)?|dispersion")
_SUMMARY = re.compile(
    r"(row|gene)?(mean|median|average|avg|sum|total|stdev|variance)s?(expression|counts?|tpm|fpkm)?"
    r"|cluster(id)?|module|rank|gccontent|gweight|gorder|index"
)
_WITH_SUMMARY = re.compile(r"sd|std|sem|var|cv|max|min")
"""Alone, SD may as well be short days."""
_UNIT = re.compile(r"(?i)(?<![a-z])(?:norm(?:ali[sz]ed)?|(?:read)?counts?|[fr]pkm|[tc]pm|vst|rlog)(?![a-z])")
_TRANSFORMED = re.compile(r"(?i)log|vst|voom|z.?score|ratio")


def sample_columns(headings: Sequence[str], path: Path) -> list[int]:
    """Of the headings of a table's numbers, with genes in rows, those that are samples.

    >>> sample_columns(["ctl", "salt", "log2FoldChange", "padj"], Path("de.csv"))
    [0, 1]
    """
    words = [plain(heading) for heading in headings]
    statistics = {at for at, word in enumerate(words) if _STATISTIC.fullmatch(word)}
    if statistics:
        # limma's B and edgeR's F are statistics only next to the others; elsewhere they may be samples.
        is_limma, is_edger = "aveexpr" in words, "logcpm" in words
        letters = {"b": is_limma, "f": is_limma or is_edger}
        statistics |= {
            at for at, word in enumerate(words) if _WITH_STATISTICS.fullmatch(word) or letters.get(word)
        }
    statistics |= {at for at, word in enumerate(words) if _SUMMARY.fullmatch(word)}
    samples = [
        at
        for at, word in enumerate(words)
        if at not in statistics and not (statistics and _WITH_SUMMARY.fullmatch(word))
    ]
    if not samples:
        example = json.dumps(
            [heading for heading in headings if re.search("(?i)fc$|fold", heading)][:2] or ["..."]
        )
        raise InputError(
            f"{path} holds statistics ({', '.join(headings[:8])}) and no samples. Give each sample's "
            "expression, such as the counts that were tested. To use some of these all the same:"
            f"\n    fields = {{ counts = {example} }}"
        )
    units = {at: _unit(headings[at]) for at in samples}
    if len(named := sorted(set(units.values()) - {""})) > 1:
        example = json.dumps([headings[at] for at in samples if units[at] == named[0]], ensure_ascii=False)
        raise InputError(
            f"{path} has columns in different units ({', '.join(named)}). Say which are the samples, as in:\n"
            f"    fields = {{ counts = {example} }}"
        )
    return samples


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
