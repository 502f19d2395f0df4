import gzip

import pytest

from geneloom.errors import InputError
from geneloom.loaders.formats.fasta import is_protein_fasta
from geneloom.loaders.formats.fasta_headers import parse_header
from geneloom.loaders.read import inspect_file

SEQUENCE = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLV"


def read(tmp_path, text, **options):
    path = tmp_path / "proteins.faa"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return inspect_file(path, "proteins", **options)


@pytest.mark.parametrize(
    ("header", "gene", "symbol", "description"),
    [
        (
            "sp|P04637-2|P53_HUMAN Isoform 2 of Tumor antigen OS=Homo sapiens GN=TP53",
            "P04637",
            "TP53",
            "Tumor antigen",
        ),
        (
            "ENSP01.4 pep chromosome:GRCh38:1:5:9:1 gene:ENSG01.2 transcript:ENST01.1 gene_symbol:ABC1 "
            "description:a kinase; putative [Source:HGNC Symbol;Acc:HGNC:1]",
            "ENSG01.2",
            "ABC1",
            "a kinase; putative",
        ),
        ("NP_414543.1 aspartate kinase [Escherichia coli str. K-12]", "", "", "aspartate kinase"),
        (
            "lcl|NC_000913.3_prot_NP_414543.1_2 [gene=thrA] [locus_tag=b0002] [protein=[acyl] kinase] "
            "[protein_id=NP_414543.1]",
            "b0002",
            "thrA",
            "[acyl] kinase",
        ),
        ("NP_000537.3 TP53 [organism=Homo sapiens] [GeneID=7157] [isoform=a]", "7157", "TP53", ""),
        (
            "Potri.001G000100.2.p pacid=1 transcript=Potri.001G000100.2 locus=Potri.001G000100 ID=x",
            "Potri.001G000100",
            "",
            "",
        ),
        (
            "AT1G01010.1 | Symbols: NAC001, ANAC001 | NAC domain protein 1 | chr1:3760-5630",
            "",
            "NAC001",
            "NAC domain protein 1",
        ),
        (
            "Tb927.1.120:mRNA-p1 | gene=Tb927.1.120 | gene_product=hot spot protein | location=x",
            "Tb927.1.120",
            "",
            "hot spot protein",
        ),
        ("g7.t2", "g7", "", ""),
        ("FUN_000001-T1 FUN_000001", "FUN_000001", "", ""),
        ("maker-s1-gene-0.4-mRNA-1 protein AED:0.02 eAED:0.02 QI:0|1", "maker-s1-gene-0.4", "", ""),
        (
            "TRINITY_DN10_c0_g1_i3.p1 TRINITY_DN10_c0_g1~~TRINITY_DN10_c0_g1_i3.p1 ORF type:complete len:9",
            "TRINITY_DN10_c0_g1",
            "",
            "",
        ),
        ("contig_1_2 # 337 # 2799 # 1 # ID=1_2;partial=00", "", "", ""),
    ],
)
def test_headers_of_databases_and_gene_predictors(header, gene, symbol, description):
    assert parse_header(header)[1:4] == (gene, symbol, description)


def test_a_gene_keeps_its_longest_protein(tmp_path):
    table = read(
        tmp_path, f">Abc1.1 short\n{SEQUENCE[:40]}\n>Abc1.2 long\n{SEQUENCE}\n>Abc2.1\n{SEQUENCE[9:]}\n"
    )
    assert table.rows[["gene", "sequence", "description"]].to_numpy().tolist() == [
        ["Abc1", SEQUENCE, "long"],
        ["Abc2", SEQUENCE[9:], ""],
    ]


def test_a_number_that_counts_genes_is_no_isoform(tmp_path):
    genes = [f"evm.model.chr1.{number}" for number in range(1, 6)]
    assert read(tmp_path, "".join(f">{gene}\n{SEQUENCE}\n" for gene in genes)).rows["gene"].tolist() == genes


def test_a_header_part_can_be_chosen(tmp_path):
    text = f">tr|Q1|Q1_TRYB2 Kinase OS=T. brucei GN=Tb927.2.5720\n{SEQUENCE}\n"
    assert read(tmp_path, text).rows["gene"].tolist() == ["Q1"]
    assert read(tmp_path, text, fields={"gene": "symbol"}).rows["gene"].tolist() == ["Tb927.2.5720"]


@pytest.mark.parametrize(
    "text",
    [
        f">a\r\n{SEQUENCE[:30]}\r\n{SEQUENCE[30:]}*\r\n\r\n",
        f"\ufeff; a comment\n> a\n{SEQUENCE.lower()}.",
        f">a\n{SEQUENCE[:30]}--- {SEQUENCE[30:]}\n>a\n{SEQUENCE}\n>b\nSequence unavailable\n>c\n",
        gzip.compress(f">a\n{SEQUENCE}\n".encode()),
        f">a\r{SEQUENCE}\r",
        f"Entry\tLength\tSequence\na\t70\t{SEQUENCE}\n",
    ],
    ids=["windows", "lower case", "gaps and repeats", "gzip", "old mac", "table"],
)
def test_harmless_variations_give_the_same_protein(tmp_path, text):
    assert read(tmp_path, text).rows[["gene", "sequence"]].to_numpy().tolist() == [["a", SEQUENCE]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\n" + "ATGGCTTAA" * 20, "holds DNA or RNA"),
        (f">a\n{SEQUENCE * 3}\n>b\n" + "ATGGCTTAA" * 9, "line 3: b is DNA"),
        (f">a one\n{SEQUENCE}\n>a two\n{SEQUENCE[1:]}\n", "lines 1 and 3: the ID a is duplicated"),
        (f">a\n{SEQUENCE}>b\n{SEQUENCE}\n", "line 2: .* no line break"),
        (f">a\n{SEQUENCE}\ngene_2\n{SEQUENCE}\n", "line 3: the sequence of a holds '_'"),
        (f"{SEQUENCE}\n", "line 1: a FASTA file starts with a header"),
        (f">\n{SEQUENCE}\n", "line 1: the header has no ID"),
        (">a\n" + SEQUENCE * 2000, "a protein may have 100,000"),
        (">a\n", "no sequence"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_no_protein_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_only_proteins_are_recognised(tmp_path):
    recognised = []
    for text in (f">a\n{SEQUENCE}", ">a\nACGTACGTNN", "gene\tterm\n"):
        (tmp_path / "file").write_text(text)
        recognised.append(is_protein_fasta(tmp_path / "file"))
    assert recognised == [True, False, False]
