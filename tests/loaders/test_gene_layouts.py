"""Homologs, citations, positions, aliases and domains: each layout is read right, or refused."""

import pytest

from geneloom.errors import InputError
from geneloom.loaders.positions import read_positions
from geneloom.loaders.spec import BaseSource

A, B, C = "AT1G01010", "AT1G01020", "AT1G01030"
S, T = "Solyc01g005000", "Solyc01g005010"
PAIRS = [(A, S), (B, T)]
GROUPS = [("OG0000001", A), ("OG0000001", B), ("OG0000001", S), ("OG0000002", T)]
ARTICLES = [(A, "12820902"), (B, "9873452")]
SPANS = [(A, "Chr1", 101, 900), (B, "Chr1", 1001, 1900)]
DOMAINS = [(A, "PF00069"), (A, "PF13855"), (B, "PF00069")]
ALIASES = [(A, "NAC001"), (B, "ARV1")]


def gff(*features):
    return "\n".join(
        f"Chr1→x→{kind}→{start}→{end}→.→+→.→{attributes}" for kind, start, end, attributes in features
    )


READ = {
    "orthologues": (
        "homologs",
        f"Orthogroup→ath→sly\nOG0000000→{A}.1→{S}.1.1\nOG0000000→{B}.1→{T}.1.1",
        PAIRS,
    ),
    "orthologues of all species": (
        "homologs",
        f"Orthogroup→Species→ath→Orthologs\nOG0000000→sly→{A}→{S}\nOG0000001→sly→{B}→{T}",
        PAIRS,
    ),
    "hierarchical orthogroups": (
        "homologs",
        f"HOG→OG→Gene Tree Parent Clade→ath→sly\nOG0000001→OG0000009→n1→{A}, {B}→{S}\n"
        f"OG0000002→OG0000009→n2→→{T}",
        GROUPS,
    ),
    "long orthogroups": (
        "homologs",
        f"Orthogroup,Species,Gene\nOG0000001,ath,{A}\nOG0000001,ath,{B}\nOG0000001,sly,{S}\n"
        f"OG0000002,sly,{T}",
        GROUPS,
    ),
    "sonicparanoid": (
        "homologs",
        f"group_id→group_size→sp_in_grp→ath→sly\nOG0000001→3→2→{A},{B}→{S}\nOG0000002→1→1→*→{T}",
        GROUPS,
    ),
    "groups with a description": (
        "homologs",
        f"Orthogroup→ath→sly→Function\nOG0000001→{A}, {B}→{S}→a protein kinase\n"
        f"OG0000002→→{T}→unknown protein family",
        GROUPS,
    ),
    "gene, then group": ("homologs", f"{A}→OG0000001\n{B}→OG0000001\n{S}→OG0000001\n{T}→OG0000002", GROUPS),
    "mcl": (
        "homologs",
        f"{A}→{B}→{C}\n{S}→{T}",
        [*(("group_1", gene) for gene in (A, B, C)), ("group_2", S), ("group_2", T)],
    ),
    "compara": (
        "homologs",
        "gene_stable_id→protein_stable_id→species→identity→homology_type→homology_gene_stable_id→"
        "homology_species\n"
        f"{A}→{A}.1→ath→50.5→ortholog_one2one→{S}→sly\n{B}→{B}.1→ath→60.5→ortholog_one2one→{T}→sly",
        PAIRS,
    ),
    "six columns of hits": (
        "homologs",
        f"{A}→{S}→80.0→100→1e-50→200\n{A}→{T}→20.0→30→8.5→18\n{B}→{T}→80.0→100→0.0→900",
        PAIRS,
    ),
    "commented hits": (
        "homologs",
        f"# BLASTP 2.14\n# Fields: query acc.ver, subject acc.ver, bit score, evalue\n# 2 hits found\n"
        f"{A}→{T}→90→1e-9\n{A}→{S}→200→1e-50\n{B}→{T}→99→1e-20",
        PAIRS,
    ),
    "mmseqs": (
        "homologs",
        f"query→target→fident→evalue→bits\n{A}→{S}→0.8→1.0E-50→200\n{B}→{T}→0.8→1.0E-50→200\n"
        f"{C}→{T}→0.2→3.0E+00→20",
        PAIRS,
    ),
    "mcscanx": ("homologs", f"## Alignment 0\n  0-  0:→{A}→{S}→1e-50\n  0-  1:→{B}→{T}→0", PAIRS),
    "groups with species": (
        "homologs",
        f"OG0000001→ath→{A}\nOG0000001→ath→{B}\nOG0000001→sly→{S}\nOG0000002→sly→{T}",
        GROUPS,
    ),
    "jcvi anchors": ("homologs", f"###\n{A}→{S}→1500\n###\n{B}→{T}→900", PAIRS),
    "symbols": ("homologs", "TP53→Trp53\nPOU5F1→Oct4", [("POU5F1", "Oct4"), ("TP53", "Trp53")]),
    "entrez pairs": ("homologs", "7157→22059\n672→12189", [("672", "12189"), ("7157", "22059")]),
    "genes of each article": (
        "citations",
        f'pmid,genes\n9873452,"{A},{B}"',
        [(A, "9873452"), (B, "9873452")],
    ),
    "pmid first": ("citations", f"12820902→{A}\n9873452→{B}", ARTICLES),
    "prefixed references": (
        "citations",
        f"locus,reference\n{A},PMID:12820902\n{B},PMID:9873452\n{C},doi:10.1/x",
        ARTICLES,
    ),
    "floats from pandas": ("citations", f",gene,pubmed\n0,{A},12820902.0\n1,{B},9873452.0\n2,{C},", ARTICLES),
    "generif": (
        "citations",
        f"#Tax ID→Gene ID→PubMed ID (PMID) list→GeneRIF text\n3702→{A}→12820902→a b\n3702→{B}→9873452→c d",
        ARTICLES,
    ),
    "uniprot articles": (
        "citations",
        "Entry→Gene Names→PubMed ID\nQ1→At1g01010→12820902\nQ2→ARV1 At1g01020→9873452;",
        ARTICLES,
    ),
    "braker": (
        "positions",
        gff(
            ("gene", 101, 900, A),
            ("transcript", 101, 900, f"{A}.t1"),
            ("CDS", 101, 900, f'transcript_id "{A}.t1"; gene_id "{A}";'),
            ("CDS", 1001, 1900, f'transcript_id "{B}.t1"; gene_id "{B}";'),
        ),
        SPANS,
    ),
    "prokka": (
        "positions",
        gff(("CDS", 101, 900, f"ID={A};product=x"), ("CDS", 1001, 1900, f"ID={B}"))
        + "\n##FASTA\n>Chr1\n"
        + "ACGT\n" * 9,
        SPANS,
    ),
    "stringtie": (
        "positions",
        gff(
            ("transcript", 101, 900, f'gene_id "{A}"; transcript_id "t1";'),
            ("transcript", 1001, 1900, f'gene_id "{B}"; transcript_id "t2";'),
        ),
        SPANS,
    ),
    "plain": ("positions", f"{A}→Chr1→101→900→+\n{B}→Chr1→1900→1001→-", SPANS),
    "ucsc": (
        "positions",
        f"#bin→name→chrom→strand→txStart→txEnd→cdsStart\n585→{A}→Chr1→+→100→900→120\n"
        f"585→{B}→Chr1→+→1000→1900→1020",
        SPANS,
    ),
    "granges": (
        "positions",
        f'"","seqnames","start","end","width","gene_id"\n"x1","Chr1",101,900,800,"{A}"\n"x2","Chr1",1001,1900,900,"{B}"',
        SPANS,
    ),
    "saf": (
        "positions",
        f"GeneID→Chr→Start→End→Strand\n{A}→Chr1→101→900→+\n{B}→Chr1→1001→1900→+\n{C}→NA→NA→NA→NA",
        SPANS,
    ),
    "eggnog domains": (
        "domains",
        f"#query→seed_ortholog→evalue→GOs→PFAMs\n{A}→1.x→1e-9→-→PF00069,PF13855\n{B}→1.y→1e-9→-→PF00069",
        DOMAINS,
    ),
    "uniprot domains": (
        "domains",
        "Entry→Gene Names→Pfam\nQ1→At1g01010→PF00069;PF13855;\nQ2→At1g01020→PF00069;",
        DOMAINS,
    ),
    "domain lists": ("domains", f"gene,pfam\n{A},\"['PF00069', 'PF13855']\"\n{B},PF00069", DOMAINS),
    "domains first": ("domains", f"PF00069→{A}\nPF13855→{A}\nPF00069→{B}", DOMAINS),
    "domains after lengths": (
        "domains",
        f"protein→length→accession→evalue\n{A}→400→PF00069→1e-9\n{A}→400→PF13855→1e-8\n{B}→300→PF00069→1e-7",
        DOMAINS,
    ),
    "biomart names": (
        "aliases",
        f"Gene stable ID→Gene name→Chromosome/scaffold name→Gene type→GO term accession\n"
        f"{A}→NAC001→Chr1→protein_coding→GO:0006281\n{B}→ARV1→Chr1→protein_coding→",
        ALIASES,
    ),
    "names and places": (
        "aliases",
        f"Locus,Kürzel,chr,start,strand\n{A},NAC001,Chr1,3631,+\n{B},ARV1,Chr1,6788,-",
        ALIASES,
    ),
}


@pytest.mark.parametrize("layout", READ)
def test_layouts_give_their_rows(rows, layout):
    kind, content, expected = READ[layout]
    assert rows(kind, content) == expected


REFUSED = {
    "gene counts": (
        "homologs",
        "Orthogroup→Crop→Ath→Total\nOG0000001→1200→3→1203\nOG0000002→2→1→3",
        "not their genes",
    ),
    "counts of families": (
        "homologs",
        "Desc→Family ID→crop→ath\n(null)→F1→1200→3\n(null)→F2→2→1",
        "not their genes",
    ),
    "header alone": ("homologs", "Orthogroup→Crop", "no rows"),
    "three species": (
        "homologs",
        f"ath→sly→stu\n{A}→{S}→Sotub01g000010\n{B}→{T}→Sotub01g000020",
        "more than one column",
    ),
    "hits without e-values": ("homologs", f"{A}→{S}→80.0→100→200\n{A}→{T}→20.0→30→18", "scores of hits"),
    "named families": ("homologs", f"kinases→{A} {B}\nlipases→{S} {T}", 'format = "groups"'),
    "scores": ("homologs", f"{A}→0.5\n{B}→0.75", "numbers"),
    "annotations": ("homologs", f"{A}→GO:0006281\n{B}→GO:0006412", "GO terms"),
    "one gene's names": (
        "homologs",
        "Organism→Symbol→Entrez ID\nmouse→Aldh1l1→107747\nhuman→ALDH1L1→10840",
        "the homolog",
    ),
    "counts under a heading": ("citations", f"gene,publications\n{A},12\n{B},3", "no column for the article"),
    "other references": (
        "citations",
        f"gene→reference_id\n{A}→501675017\n{B}→4811",
        "no column for the article",
    ),
    "counts of articles": ("citations", f"{A}→12\n{B}→3", "no column for the article"),
    "two numbers": ("citations", f"{A}→839580→12820902\n{B}→839569→9873452", "could be the article"),
    "mcscanx places": ("positions", f"at1→{A}→101→900\nat1→{B}→1001→1900", "do not seem to be"),
    "chromosome last": ("positions", f"{A}→101→900→Chr1\n{B}→1001→1900→Chr1", "do not seem to be"),
    "bed without names": ("positions", "Chr1→100→900\nChr1→1000→1900", "do not seem to be"),
    "hits": ("positions", f"{A}→Chr1→99.5→800→1→0→1→800→101→900→0.0→1400", "do not seem to be"),
    "two databases": (
        "domains",
        f"gene→Pfam→InterPro\n{A}→PF00069→IPR000719\n{B}→PF13855→IPR001611",
        "could be the domain",
    ),
    "hmmer": (
        "domains",
        f"Pkinase PF00069.28 {A} - 1.2e-50 170.1\nLRR_8 PF13855.9 {B} - 1e-9 40.5",
        "the gene",
    ),
    "go terms": ("domains", f"{A}→GO:0006281\n{B}→GO:0006412", "no column for the domain"),
    "a gaf": (
        "aliases",
        f"!gaf-version: 2.2\nTAIR→{A}→X→→GO:0006281→PMID:1→IMP→→P→x→→gene→taxon:1→20200131→TAIR",
        "GAF",
    ),
}


@pytest.mark.parametrize("layout", REFUSED)
def test_other_layouts_are_refused(rows, layout):
    kind, content, cause = REFUSED[layout]
    with pytest.raises(InputError, match=f"(?s){cause}"):
        rows(kind, content)


def test_a_table_of_two_species_is_pairs_by_its_name(rows):
    content = f"Orthogroup→ath→sly\nOG0000000→{A}, {B}→{S}"
    assert rows("homologs", content, "ath__v__sly.tsv") == [(A, S), (B, S)]
    assert rows("homologs", content, "Orthogroups.tsv") == [("OG0000000", gene) for gene in (A, B, S)]


def test_best_hits_needs_hits(rows):
    with pytest.raises(InputError, match="`best_hits` has no effect"):
        rows("homologs", f"{A}→{S}", best_hits=3)


def test_a_gff_gives_every_name_of_a_gene(write):
    path = write(
        "genes.gff3",
        gff(
            (
                "gene",
                1,
                90,
                "ID=gene-X_01;Dbxref=GeneID:944742;Name=thrL;gene_synonym=a1,a2;"
                "old_locus_tag=b0001%2CX01;Note=a%3B b",
            ),
            ("mRNA", 1, 90, "ID=rna-NM_1.1;Parent=gene-X_01"),
            ("CDS", 1, 90, "ID=cds-NP_1.1;Parent=rna-NM_1.1;protein_id=NP_1.1"),
        ),
    )
    table = read_positions(path, BaseSource(kind="positions", path=str(path)))
    assert set(table.names["id"]) == {"X_01"}
    assert table.names.groupby("field")["name"].agg(list).to_dict() == {
        "ID": ["X_01"],
        "symbol": ["thrL"],
        "Name": ["thrL"],
        "old_locus_tag": ["b0001", "X01"],
        "synonyms": ["a1", "a2"],
        "GeneID": ["944742"],
        "transcript": ["NM_1.1"],
        "protein": ["NP_1.1"],
    }
    assert table.rows["description"].tolist() == ["a; b"]


def test_gene_info_leads_from_entrez_to_its_cross_references(write, join):
    write("go.tsv", "ENSG00000141510→GO:0006281")
    write("gene2pubmed", "#tax_id→GeneID→PubMed_ID\n9606→7157→12820902")
    write(
        "gene_info",
        "#tax_id→GeneID→Symbol→LocusTag→Synonyms→dbXrefs→chromosome→map_location→description\n"
        "9606→7157→TP53→-→P53|LFS1→MIM:191170|HGNC:HGNC:11998|Ensembl:ENSG00000141510→17→17p13→a suppressor",
    )
    tables = join(
        {"human": r"ENSG\d{11}"},
        go={"kind": "annotations", "path": "go.tsv"},
        papers={"kind": "citations", "path": "gene2pubmed"},
        names={"kind": "aliases", "path": "gene_info"},
    ).tables
    assert tables["papers"].rows.to_numpy().tolist() == [["ENSG00000141510", "12820902"]]
    assert tables["names"].rows["alias"].tolist()[:3] == ["TP53", "P53", "LFS1"]


@pytest.mark.parametrize(
    "line",
    [
        f"!gpi-version: 1.2\nUniProtKB→Q1→NAC1→a protein→NAC1|{A}→protein→taxon:3702",
        f"!gpi-version: 1.0\nUniProtKB→Swiss-Prot→Q1→NAC1→a protein→{A}→protein→taxon:3702",
        f"!gpi-version: 1.1\n!namespace: UniProtKB\nQ1→NAC1→a protein→{A}→protein→taxon:3702",
        f"!gpi-version: 2.0\nUniProtKB:Q1→NAC1→a protein→→PR:1→NCBITaxon:3702→AGI_LocusCode:{A}",
        f"!gpi-version: 2.0\nUniProtKB:Q1→NAC1→a protein→{A}→PR:1→NCBITaxon:3702",
    ],
)
def test_a_gpi_names_the_products_of_a_gpad(rows, line):
    assert rows("aliases", line) == [(A, "NAC1", "a protein"), (A, "Q1", "a protein")]


def test_proteinortho_gives_groups_and_a_star_is_no_gene(rows):
    table = f"# Species→Genes→Alg.-Conn.→ath.faa→sly.faa\n2→2→1→{A}→{S}\n1→2→1→{B},{C}→*"
    assert rows("homologs", table) == [("group_1", A), ("group_1", S), ("group_2", B), ("group_2", C)]


def test_idmapping_gives_the_names_of_genes_and_not_its_types_or_families(rows):
    lines = ["UniProtKB-ID→NAC1_ARATH", "Gene_Name→NAC1", f"Gene_OrderedLocusName→{A}", "eggNOG→KOG0001"]
    lines = [f"Q0WV96→{line}" for line in [*lines, "NCBI_TaxID→3702"]]
    lines += ["P04637→Gene_Name→TP53", "P04637→NCBI_TaxID→9606"]
    assert rows("aliases", "\n".join(lines), taxon=3702) == [(A, "NAC1"), (A, "NAC1_ARATH"), (A, "Q0WV96")]


@pytest.mark.parametrize("header", ["", "term→name\n"])
def test_an_ontology_may_only_name_its_terms(write, join, header):
    write("names.txt", f"{header}ath00010→Glycolysis\nath00020→Citrate cycle")
    write("genes.txt", f"{A}→ath00010\n{B}→ath00020")
    names = join(
        {"ath": None},
        genes={"kind": "annotations", "path": "genes.txt"},
        names={"kind": "ontology", "path": "names.txt"},
    ).tables["names"]
    assert names.rows["name"].tolist() == ["Glycolysis", "Citrate cycle"]
    assert names.parents.empty and "no parents" in names.notes[0]
