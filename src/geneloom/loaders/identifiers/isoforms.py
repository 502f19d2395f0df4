"""Telling isoforms from genes by the form of their IDs, for a species that has no pattern.

Isoforms that count as genes share their annotations and evidence across the folds, so that noise seems
predictable. But many genes are numbered as isoforms are: F52B5.5 in C. elegans, Tb927.1.100 in T. brucei.
So a suffix goes only where the IDs as a whole behave as isoforms do.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from statistics import median

TRANSCRIPT_SUFFIX = (
    r"[._-](?:t|p|mRNA)[.-]?\d{1,3}"  # AUGUSTUS .t1, funannotate -T1, maize _T001, MAKER -mRNA-1
    r"|-[RP][A-Z]"  # FlyBase and VectorBase
    r"|_i\d{1,3}|_seq\d{1,3}"  # Trinity
    r"|[_:]mRNA|-t\d\d_\d"  # SGD and VEuPathDB
)
_TRANSCRIPT = re.compile(rf"(.+?)(?:{TRANSCRIPT_SUFFIX})+(?:\.\d)?", re.IGNORECASE)
_NUMBERED = re.compile(r"(.+)(?:\.([1-9]\d?)|(?<=\d{7})-0(\d))")
"""Ensembl Plants' and StringTie's .1, and RAP-DB's -01."""
_LETTERED = re.compile(r"([A-Z][A-Z\d_]+\.\d{1,3})[a-z]?(?:\.\d{1,2})?")
"""WormBase: the gene F52B5.5 has the isoforms F52B5.5a and F52B5.5b.1."""
_VERSIONED = re.compile(
    r"([ANWXY][MPR]_\d{6,}|ENS[A-Z]*[TP]\d{11}|[A-Z]{3}\d{5}(?:\d\d)?)\.\d+"  # RefSeq, Ensembl and GenBank
    r"|([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})-\d+"  # UniProt's isoforms
)
_GENE_NUMBER = re.compile(r"(?:\d{3}|\.\d+|(?:\b|_)g(?:ene)?\d+)$", re.IGNORECASE)
_ASSEMBLY_PIECE = re.compile(
    r"(?:scaf[a-z]*|contig|c?tg|tig|chr|node)[_.]?\d+$|^evm\.|^[A-Z]{1,2}\d{5,6}$", re.IGNORECASE
)
"""What follows a scaffold, an EVidenceModeler sequence or a clone (AC012345.2) counts its genes."""

TRANSCRIPT_ACCESSION = re.compile(r"ENS[A-Z]*T\d|[NX][MR]_\d|FBtr\d")
_PROTEIN_ACCESSION = re.compile(r"XP_\d|FBpp\d")
"""Neither says anything of its gene. RefSeq's other proteins are mostly bacterial, and have no isoforms."""

MOST = 0.9
"""The share of IDs that must agree, which allows for a few organelle genes, spike-ins and lost isoforms."""
USUAL_ISOFORMS = 5
"""The most that a typical gene has. A clone or a plasmid has more genes than that."""


def possible_genes(identifier: str) -> Iterator[str]:
    """What an ID would be an isoform or version of, if it is one."""
    for pattern in (_TRANSCRIPT, _NUMBERED, _LETTERED, _VERSIONED):
        if gene := _stem(pattern, identifier):
            yield gene


def genes_of_isoforms(sources: list[set[str]]) -> dict[str, str]:
    """The gene of each ID that names an isoform or a version, among the IDs of one species' sources.

    >>> sorted(genes_of_isoforms([{"g1.t1", "g1.t2", "g2.t1"}]).values())
    ['g1', 'g1', 'g2']
    >>> genes_of_isoforms([{"F52B5.1", "F52B5.2", "C01G8.1"}])
    {}
    """
    everything = set().union(*sources)
    genes = _if_repeated(_stems(_VERSIONED, everything), everything)
    for ids in sources:
        genes |= _named_transcripts(ids)
    rest = everything - genes.keys()
    numbered = [ids & rest for ids in sources if len(_stems(_NUMBERED, ids)) >= MOST * len(ids)]
    genes |= _if_repeated(_numbered_transcripts(set().union(*numbered)), everything)
    lettered = {name: gene for name, gene in _stems(_LETTERED, rest).items() if name != gene}
    # S. pombe's genes end in c for their strand, and have no a beside it.
    if any(re.search(r"\da(\.\d+)?$", name) for name in lettered):
        genes = _if_repeated(lettered, everything) | genes
    return genes


def isoform_notes(genes: Collection[str]) -> list[str]:
    """A note if most of these genes are transcripts or proteins, whose IDs cannot be cut down to genes."""
    products = [gene for gene in genes if TRANSCRIPT_ACCESSION.match(gene) or _PROTEIN_ACCESSION.match(gene)]
    if len(products) <= len(genes) / 2:
        return []
    return [
        f"IDs such as {min(products)} name transcripts or proteins, and each counts as a gene. If a gene has "
        "several, the accuracy is overstated: add the genome's GFF3 as a positions source, to join them."
    ]


def _stem(pattern: re.Pattern[str], identifier: str) -> str | None:
    match = pattern.fullmatch(identifier) if len(identifier) <= 200 else None
    return (match[1] or match[2]) if match else None


def _stems(pattern: re.Pattern[str], ids: Iterable[str]) -> dict[str, str]:
    return {name: stem for name in ids if (stem := _stem(pattern, name))}


def _if_repeated(genes: dict[str, str], everything: set[str]) -> dict[str, str]:
    """The genes if one of them has several IDs. Otherwise each ID may stay the name of its gene."""
    distinct = set(genes.values())
    return genes if len(distinct) < len(genes) or distinct & everything else {}


def _named_transcripts(ids: set[str]) -> dict[str, str]:
    """IDs whose suffix says "transcript" or "protein"."""
    genes = _stems(_TRANSCRIPT, ids)
    if len(genes) < len(ids) / 2:
        # Among other IDs, a symbol such as IL1-RA only happens to end so.
        genes = {name: gene for name, gene in genes.items() if _GENE_NUMBER.search(gene)}
    sizes = Counter(genes.values())
    # NCBI numbers the genes of a plastid KEF50_p001, KEF50_p002 and so on.
    tagged = {
        gene
        for name, gene in genes.items()
        if re.fullmatch(r"[A-Za-z\d]{2,7}_[tp]\d+", name) and sizes[gene] > USUAL_ISOFORMS
    }
    return {name: gene for name, gene in genes.items() if gene not in tagged}


def _numbered_transcripts(ids: set[str]) -> dict[str, str]:
    """IDs such as MSTRG.12.2, if most stems end in a gene's number, and have a first and few others."""
    genes = _stems(_NUMBERED, ids)
    members = defaultdict(list)
    for name, gene in genes.items():
        members[gene].append(name)
    likely = {gene for gene in members if _GENE_NUMBER.search(gene) and not _ASSEMBLY_PIECE.search(gene)}
    with_first = [gene for gene in likely if any(name.endswith((".1", "-01")) for name in members[gene])]
    # A table of expressed transcripts lacks some genes' first.
    if len(likely) < max(MOST * len(members), 2) or len(with_first) < 2 / 3 * len(likely):
        return {}
    if median(len(members[gene]) for gene in likely) > USUAL_ISOFORMS:
        return {}
    return {name: gene for name, gene in genes.items() if gene in likely}
