"""Without a pattern, isoforms become their genes, and genes that look like isoforms stay apart."""

import pytest

from geneloom.loaders.identifiers.resolver import Resolver

NUMBERS = range(101, 131)


def source(kind, path, **options):
    return {"kind": kind, "path": path, **options}


@pytest.mark.parametrize(
    ("gene", "suffixes"),
    [
        ("g{}", [".t1", ".t2"]),
        ("g{}", [".t1", ".t1.p1", ".t2.p1"]),
        ("AT1G01{}", [".1", ".2"]),
        ("CG{}", ["-RA", "-RB", "-PA"]),
        ("Zm00001eb000{}", ["_T001", "_T002", "_P001"]),
        ("FUN_000{}", ["-T1", "-T2"]),
        ("TRINITY_DN{}_c0_g1", ["_i1", "_i12", "_i3.p1"]),
        ("maker-scaffold1-snap-gene-0.{}", ["-mRNA-1", "-mRNA-2"]),
        ("MSTRG.{}", [".1", ".2", ".3"]),
        ("Bra000{}", [".1", ".2"]),
        ("PF3D7_0100{}", [".1", ".2"]),
        ("Os01t0100{}", ["-01", "-02"]),
        ("XP_000000{}", [".1", ".2"]),
        ("P12{}", ["", "-2"]),
        ("F52B{}.5", ["a", "b", "b.2"]),
        ("Tb927.1.{}", [":mRNA"]),
    ],
)
def test_isoforms_are_one_gene(gene, suffixes):
    expected = {gene.format(n) + suffix: gene.format(n) for n in NUMBERS for suffix in suffixes}
    resolver = Resolver.learn([expected, expected])
    assert {name: resolver.find(name) for name in expected} == expected


@pytest.mark.parametrize(
    "genes",
    [
        [f"{clone}.{n}" for clone in ("F52B5", "ZK1234", "Y105E8A", "B0205", "C01G8") for n in range(1, 4)],
        [f"ZK{clone}.{n}" for clone in (512, 637, 1098) for n in range(1, 12)],
        [f"Tb927.{chromosome}.{n}" for chromosome in (1, 2, 10) for n in range(10, 400, 10)],
        [f"SPAC{clone}.{n:02}{'c' * (n % 2)}" for clone in (1002, 1039) for n in range(1, 13)],
        [f"MSTRG.{n}" for n in range(1, 40)],
        [f"evm.model.scaffold{piece}.{n}" for piece in NUMBERS for n in (1, 2)],
        [f"Contig{piece}.{n}" for piece in NUMBERS for n in (1, 2)],
        [f"AC012{clone}.{n}" for clone in NUMBERS for n in (1, 2)],
        [f"KEF50_p{n:03}" for n in range(1, 80)],
        [f"XP_000000{n}.1" for n in NUMBERS],
        ["PIP1.2", "PIP1.3", "PIP2.1", "IL1-RA", "unc-5", "unc-6", "TP53"],
    ],
    ids=lambda genes: genes[0],
)
def test_genes_that_look_like_isoforms_stay_apart(genes):
    resolver = Resolver.learn([genes, genes[::2]])
    assert [resolver.find(gene) for gene in genes] == genes


def test_a_homolog_file_adds_no_isoform_as_a_gene(write, join):
    write("terms.tsv", "Bra000001.1→x\nBra000002.1→y")
    write("pairs.tsv", "Bra000001.2→Bra000002.1")
    joined = join({"a": None}, terms=source("annotations", "terms.tsv"), og=source("homologs", "pairs.tsv"))
    assert joined.genes["gene"].tolist() == ["Bra000001.1", "Bra000002.1"]
