"""Each format, as its maker writes it."""

import pytest

from geneloom.errors import InputError
from geneloom.loaders.genelist import read_gene_list
from geneloom.loaders.read import inspect_file

PAIRS = [("AT1G01010", "26.2"), ("AT1G01020", "26.2"), ("AT1G01020", "26.20"), ("AT1G01030", "26.20")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bare.gmt", "26.2 misc.UGT→AT1G01010→AT1G01020\n26.20 misc.ferredoxin→AT1G01020→AT1G01030"),
        ("described.gmt", "26.2→UGT→AT1G01010→AT1G01020\n26.20→na→AT1G01020→AT1G01030→→"),
        ("blank.GMT", "26.2→→AT1G01010→AT1G01020\n26.20→→AT1G01020→AT1G01030"),
        ("by_gene.json", '{"AT1G01010": [26.2], "AT1G01020": [26.2, 26.20], "AT1G01030": "26.20"}'),
        ("by_term.json", '{"26.2": ["AT1G01010", "AT1G01020"], "26.20": ["AT1G01020", "AT1G01030"]}'),
        ("lists.tsv", "AT1G01010→26.2\nAT1G01020→26.2 | 26.20\nAT1G01030→26.20\nAT1G01040→-"),
        ("sets.tsv", "term→genes\n26.2→AT1G01010, AT1G01020\n26.20→AT1G01020;AT1G01030"),
        ("ragged.tsv", "AT1G01010→26.2\nAT1G01020→26.2→26.20\nAT1G01030→26.20"),
        ("turned.csv", "BIN,Locus\n26.2,at1g01010.1\n26.2,AT1G01020\n26.20,AT1G01020.2\n26.20,AT1G01030"),
        (
            "mapman.txt",
            """
            BINCODE→NAME→IDENTIFIER→DESCRIPTION→TYPE
            '26'→'misc'→''→''→
            '26.2'→'misc.UGT'→'AT1G01010.1'→'a 5" thing'→T
            '26.2'→'misc.UGT'→'at1g01020.1'→"unclosed→T
            '26.2'→'misc.UGT'→'sucrose'→''→M
            '26.20'→'misc.ferredoxin'→'at1g01020.1'→''→T
            '26.20'→'misc.ferredoxin'→'at1g01030.1'→''→T
            """,
        ),
    ],
)
def test_annotation_formats_agree(rows, name, content):
    assert rows("annotations", content, name) == PAIRS


def test_dotted_codes_imply_parents_and_keep_their_names(write):
    table = inspect_file(write("a.tsv", "g1→20.1.7_stress.biotic, PR; other\ng2→35_unknown"), "annotations")
    assert dict(table.terms.to_numpy()) == {"20.1.7": "stress.biotic, PR; other", "35": "unknown"}
    assert table.parents[["term", "parent"]].to_numpy().tolist() == [["20.1", "20"], ["20.1.7", "20.1"]]


def gaf(*entries, database="UniProtKB"):
    lines = [
        f"{database}→{key}→{symbol}→{qualifier}→GO:000000{term}→PMID:1→{code}→→{aspect}→name→{synonyms}"
        "→protein→taxon:1→20190727→UniProt→→"
        for key, symbol, synonyms, qualifier, term, code, aspect in entries
    ]
    return "\n".join(["!gaf-version: 2.2", *lines])


GAF = gaf(
    ("P1", "PAP1", "PAP1|At1g01010|F7.1", "involved_in", 1, "IDA", "P"),
    ("P1", "PAP1", "PAP1|At1g01010|F7.1", "NOT|involved_in", 2, "IMP", "P"),
    ("P2", "PAP1", "PAP1|AT2G01020", "enables", 3, "IEA", "F"),
    ("P3", "At3g01030", "", "involved_in", 4, "ND", "P"),
    ("P4", "H4", "H4|At4g01040|At5g01050", "located_in", 5, "IBA", "C"),
)


def test_gaf_gives_loci_and_never_merges_by_symbol(rows):
    assert rows("annotations", GAF) == [
        ("AT1G01010", "GO:0000001"),
        ("AT2G01020", "GO:0000003"),
        ("AT4G01040", "GO:0000005"),
        ("AT5G01050", "GO:0000005"),
    ]


@pytest.mark.parametrize(
    ("options", "terms"),
    [({"aspect": "F"}, "3"), ({"evidence": ["experimental"]}, "1"), ({"exclude_evidence": ["iea"]}, "155")],
)
def test_gaf_options(rows, options, terms):
    assert "".join(term[-1] for _, term in rows("annotations", GAF, **options)) == terms


def test_gaf_without_loci_uses_symbols_for_uniprot_and_ids_otherwise(rows):
    entry = ("P04637", "TP53", "TP53|P53", "", 1, "IDA", "P")
    assert rows("annotations", gaf(entry)) == [("TP53", "GO:0000001")]
    assert rows("annotations", gaf(entry, database="FB")) == [("P04637", "GO:0000001")]


OBO = """
    format-version: 1.2

    [Term]
    id: GO:0000001
    name: root
    namespace: biological_process

    [Term]
    id: GO:0000002
    name: 5\\' capping
    alt_id: GO:0000009
    is_a: GO:0000001 ! root
    relationship: regulates GO:0000003 ! part

    [Term]
    id: GO:0000003
    name: part
    relationship: part_of GO:0000002 ! capping

    [Term]
    id: GO:0000004
    name: gone
    is_obsolete: true

    [Typedef]
    id: part_of
    """


def test_obo_maps_alternative_ids_and_drops_obsolete_terms(write, join):
    write("go.obo", OBO)
    write("go.tsv", "g1→GO:0000009\ng2→GO:0000004\ng3→GO:0000003;GO:0000001")
    tables = join(
        {"a": None}, go={"kind": "ontology", "path": "go.obo"}, own={"kind": "annotations", "path": "go.tsv"}
    ).tables
    assert tables["go"].terms["name"].tolist() == ["root", "5' capping", "part"]
    assert tables["go"].parents.to_numpy().tolist() == [
        ["GO:0000002", "GO:0000001", "is_a"],
        ["GO:0000003", "GO:0000002", "part_of"],
    ]
    assert tables["own"].rows["term"].tolist() == ["GO:0000002", "GO:0000001", "GO:0000003"]
    assert tables["own"].dropped == {"obsolete term": 1}


def test_a_cycle_is_an_error(write):
    with pytest.raises(InputError, match=r"go\.obo.*cycle.*GO:0000003"):
        inspect_file(write("go.obo", OBO.replace("name: root", "is_a: GO:0000003")), "ontology")


GROUPS = [("OG1", "AT1G01010"), ("OG1", "AT1G01020"), ("OG1", "Sotub01g000010"), ("OG2", "AT1G01030")]
HOMOLOGS = [("Sotub01g000010", "AT1G01010"), ("Sotub01g000020", "AT1G01030")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("OG1→AT1G01010 AT1G01020 Sotub01g000010.1.1\nOG2→AT1G01030", GROUPS),
        ("OG1: AT1G01010 AT1G01020 Sotub01g000010.1.1\nOG2: AT1G01030", GROUPS),
        ("Orthogroup→ath→stu\nOG1→AT1G01010.1, AT1G01020.1→Sotub01g000010.1\nOG2→AT1G01030.1→", GROUPS),
        (
            "#PLAZA 5\n#gf_id→species→gene_id\nOG1→ath→AT1G01010\nOG1→ath→AT1G01020\n"
            "OG1→stu→Sotub01g000010\nOG2→ath→AT1G01030",
            GROUPS,
        ),
        (
            "#query_gene→query_species→orthologous_gene→orthologous_species→TROG\n"
            "Sotub01g000010→stu→AT1G01010→ath→1\nSotub01g000020→stu→AT1G01030→ath→0",
            HOMOLOGS,
        ),
        (
            "Gene stable ID,Transcript stable ID,Thale cress gene stable ID,Thale cress homology type\n"
            "Sotub01g000010,Sotub01g000010.1,AT1G01010,ortholog_one2one\n"
            "Sotub01g000020,Sotub01g000020.1,AT1G01030,ortholog_one2one\nSotub01g000030,Sotub01g000030.1,,",
            HOMOLOGS,
        ),
        ("potato→arabidopsis\nSotub01g000010→AT1G01010\nSotub01g000020→AT1G01030", HOMOLOGS),
        (
            """
            Sotub01g000010.1→AT1G01020.1→50.0→99→1→0→1→99→1→99→1e-20→100
            Sotub01g000010.1→AT1G01010.1→90.0→99→1→0→1→99→1→99→1e-50→300
            Sotub01g000010.1→Sotub01g000010.2→100→99→0→0→1→99→1→99→0.0→400
            Sotub01g000020.1→AT1G01030.1→70.5→99→1→0→1→99→1→99→1e-30→200
            Sotub01g000030.1→AT1G01040.1→20.0→99→1→0→1→99→1→99→0.5→20
            """,
            HOMOLOGS,
        ),
    ],
    ids=["list", "orthomcl", "orthofinder", "plaza", "plaza pairs", "biomart", "pairs", "blast"],
)
def test_homolog_formats(rows, content, expected):
    assert rows("homologs", content) == expected


def test_citation_formats(rows):
    ncbi = "#tax_id→GeneID→PubMed_ID\n9606→7157→12820902\n9606→672→9873452\n10090→22059→15010618"
    assert rows("citations", ncbi, taxon=9606) == [("672", "9873452"), ("7157", "12820902")]
    listed = "TP53→PMID:111111; PMID:222222\nEGFR→333333.0\nMYC→"
    assert rows("citations", listed) == [("EGFR", "333333"), ("TP53", "111111"), ("TP53", "222222")]


STRING = """
    protein1 protein2 coexpression combined_score
    3702.AT1G01010.1 3702.AT1G01020.1 0 900
    3702.AT1G01020.1 3702.AT1G01010.1 0 900
    3702.AT1G01020.1 3702.AT1G01030.1 62 150
    """


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (STRING, {"min_weight": 400}, [("AT1G01010", "AT1G01020", "", 900, False)]),
        (STRING, {"channel": "coexpression"}, [("AT1G01020", "AT1G01030", "", 62, False)]),
        (
            "#node1→node2→node1_string_id→node2_string_id→homology→combined_score\n"
            "TP53→MDM2→9606.ENSP1→9606.ENSP2→0→0.999",
            {},
            [("TP53", "MDM2", "", 0.999, False)],
        ),
        (
            "a pp b c\nb pd a\nlonely",
            {},
            [("a", "b", "pp", 1, False), ("a", "c", "pp", 1, False), ("b", "a", "pd", 1, True)],
        ),
        (
            "a→b→binding→r1\nb→a→BINDING→r1→PIS\na→a→binding→r2\na→b→act_TF→r2\nb→a→act_TF→r2\na→c→synthesis→r1",
            {"types": ["binding", "act_TF"]},
            [("a", "b", "act_TF", 1, True), ("a", "b", "binding", 1, False), ("b", "a", "act_TF", 1, True)],
        ),
        (
            "geneA geneB\ngeneB geneC",
            {},
            [("geneA", "geneB", "", 1, False), ("geneB", "geneC", "", 1, False)],
        ),
        ("u,v\nTP53,MYC", {}, [("TP53", "MYC", "", 1, False)]),
        ("a b 0.5\nb a 0.7", {}, [("a", "b", "", 0.7, False)]),
        ("a b 0.5\nb a 0.7", {"directed": True}, [("a", "b", "", 0.5, True), ("b", "a", "", 0.7, True)]),
        ("target,TF,pvalue\nb,a,0.01", {}, [("a", "b", "", 1, True)]),
        (
            "gene1 gene2\ngene2 gene3",
            {},
            [("gene1", "gene2", "", 1, False), ("gene2", "gene3", "", 1, False)],
        ),
        (
            "x,y,left,right\n1,2,a,b",
            {"fields": {"source": "Left", "target": 4}, "channel": "y"},
            [("a", "b", "", 2, False)],
        ),
    ],
)
def test_network_formats(rows, content, options, expected):
    assert rows("network", content, **options) == expected


def test_biogrid_prefers_systematic_names_and_ignores_scores(rows):
    sides = ["Entrez Gene", "Systematic Name", "Official Symbol", "Organism ID"]
    header = "→".join(f"{name} Interactor {side}" for name in sides for side in "AB")
    content = f"""
        #BioGRID Interaction ID→{header}→Experimental System Type→Score
        1→851→852→YAL001C→YBR123C→TFC3→TFC1→559292→559292→physical→-
        2→851→853→YAL001C→YDR362C→TFC3→TFC6→559292→559292→genetic→-0.3
        3→851→7157→YAL001C→-→TFC3→TP53→559292→9606→physical→-
        """
    assert rows("network", content) == [
        ("YAL001C", "YBR123C", "physical", 1, False),
        ("YAL001C", "YDR362C", "genetic", 1, False),
    ]


@pytest.mark.parametrize(
    "content",
    [
        """
        ##gff-version 3
        Chr1→TAIR→chromosome→1→30000→.→.→.→ID=Chr1
        Chr1→TAIR→gene→101→900→.→+→.→ID=gene:AT1G01010;Name=NAC001
        Chr1→TAIR→mRNA→101→800→.→+→.→ID=AT1G01010.1;Parent=gene:AT1G01010
        ##FASTA
        >Chr1
        ACGT
        """,
        'Chr1→x→exon→101→200→.→+→.→gene_id "AT1G01010"; transcript_id "t";\n'
        'Chr1→x→exon→700→900→.→+→.→gene_id "AT1G01010"; transcript_id "t";',
        "track name=genes\nChr1→100→800→AT1G01010.1→0→+\nChr1→300→900→AT1G01010.2→0→+",
        "Gene stable ID,Chromosome/scaffold name,Gene start (bp),Gene end (bp)\nAT1G01010,Chr1,101,900",
    ],
    ids=["gff3", "gtf", "bed", "biomart"],
)
def test_position_formats_agree(rows, content):
    assert rows("positions", content) == [("AT1G01010", "Chr1", 101, 900)]


def test_domain_formats(rows):
    start = f"AT1G01010.1→{'a1' * 16}→429"
    scan = f"""
        {start}→Pfam→PF02365→NAM→4→135→1E-20→T→01-01-2024→IPR003441→NAC domain
        {start}→ProSiteProfiles→PS51005→NAC→3→154→50.1→T→01-01-2024→IPR003441→NAC domain
        {start}→PANTHER→PTHR31989→-→3→400→1E-9→T→01-01-2024→-→-
        {start}→Coils→Coil→Coil→300→320→-→T→01-01-2024
        """
    assert rows("domains", scan) == [("AT1G01010", "IPR003441", "NAC domain"), ("AT1G01010", "PTHR31989", "")]
    assert rows("domains", "g1→PF00001,PF00002\ng2→") == [("g1", "PF00001"), ("g1", "PF00002")]


@pytest.mark.parametrize(
    "content",
    [
        "TP53\nEGFR\nMYC\nEGFR\n",
        "gene\nTP53\nEGFR\nMYC",
        "TP53, EGFR, MYC",
        "TP53 EGFR\nMYC",
        "My genes\nrank,symbol,score\n1,TP53,0.5\n2,EGFR,0.4\n3,MYC,0.3",
    ],
)
def test_gene_lists(write, content):
    assert read_gene_list(write("genes.txt", content), ["TP53", "EGFR", "MYC"]) == ["TP53", "EGFR", "MYC"]
