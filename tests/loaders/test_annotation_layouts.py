"""Annotations as other programs and people lay them out: each is read right, or refused with its cause."""

import io
import zipfile

import pytest

from geneloom.errors import InputError
from geneloom.loaders.annotations import read_annotations
from geneloom.loaders.read import inspect_file
from geneloom.loaders.spec import BaseSource

A, B, C = "AT1G01010", "AT1G01020", "AT1G01030"
X, Y, Z = "GO:0006281", "GO:0006412", "GO:0005524"
EXPECTED = [(A, X), (A, Y), (B, Y)]
SEED = "3702.AT5G01010.1→1.2e-50→200.5"


def tair(gene, relation, term, evidence):
    return f"{gene}→locus:2200000→{gene}.1→{relation}→x→{term}→1→P→y→{evidence}→z→→PMID:1→TAIR→2020-01-31"


def gaf(gene, term, *, name="a protein", synonyms="", taxon=3702, date="20200131", qualifier=""):
    return f"X→{gene}→{gene}→{qualifier}→{term}→PMID:1→IMP→→P→{name}→{synonyms}→gene→taxon:{taxon}→{date}→X→→"


READ = {
    "trailing semicolon": f"{A}→{X};{Y};\n{B}→{Y};",
    "trailing comma": f"{A}→{X}, {Y},\n{B}→{Y},",
    "python lists": f"gene,go\n{A},\"['{X}', '{Y}']\"\n{B},['{Y}']\n{C},[]",
    "r vectors": f'"gene","go"\n"{A}","c(""{X}"", ""{Y}"")"\n"{B}","{Y}"\n"{C}","character(0)"',
    "words for none": f"gene→GO\n{A}→{X} {Y}\n{B}→{Y}\n{C}→no GO terms\nAT1G01040→no GO terms\nAT1G01050→nan",
    "wego": f"{A}→{X}→{Y}\n{B}→{Y}\n{C}",
    "unquoted csv lists": f"gene,terms\n{A},{X},{Y}\n{B},{Y}",
    "comma, then semicolons": f"{A},{X};{Y}\n{B},{Y};{Y}",
    "bingo": f"(species=Arabidopsis)(type=Biological Process)\n{A}→{X}\n{A}→{Y}\n{B}→{Y}",
    "r row names": f'"gene"→"go_id"\n"1"→"{A}"→"{X}"\n"2"→"{A}"→"{Y}"\n"7"→"{B}"→"{Y}"',
    "r default names": f'"","V1","V2"\n"1","{A}","{X}"\n"5","{A}","{Y}"\n"9","{B}","{Y}"',
    "pandas default names": f",0,1\n0,{A},{X}\n1,{A},{Y}\n2,{B},{Y}",
    "term2gene": f"{X}→{A}\n{Y}→{A}\n{Y}→{B}",
    "unknown headings": f"Kandidat→Funktion\n{A}→{X}\n{A}→{Y}\n{B}→{Y}",
    "underscores": f"gene→term\n{A}→GO_0006281\n{A}→http://purl.obolibrary.org/obo/GO_0006412\n"
    f"{B}→go:0006412",
    "joined files": f"gene→term\n{A}→{X}\n{A}→{Y}\ngene→term\n{B}→{Y}",
    "column for each branch": f"gene→GO BP→GO MF→GO CC\n{A}→{X}→{Y}→-\n{B}→→{Y}→\n{C}→→→",
    "orgdb select": f"TAIR→GO→EVIDENCE→ONTOLOGY\n{A}→{X}→IEA→BP\n{A}→{Y}→IDA→BP\n{B}→{Y}→IDA→BP\n"
    f"{C}→{Z}→ND→MF",
    "evidence without a header": f"{A}→{X}→IEA\n{A}→{Y}→IDA\n{B}→{Y}→IDA\n{C}→{Z}→ND",
    "not without a header": f"{A}→{X}→\n{A}→{Y}→\n{B}→{Y}→\n{C}→{Z}→NOT",
    "not in any place": f"gene→term→qualifier\n{A}→{X}→enables\n{A}→{Y}→\n{B}→{Y}→\n{C}→{Z}→enables|not\n"
    f"{B}→{X}→Not",
    "not in a relation": f"gene→relation→term\n{A}→enables→{X}\n{A}→enables→{Y}\n{B}→enables→{Y}\n"
    f"{C}→NOT enables→{Z}",
    "not in the cell": f"{A}→{X};{Y}\n{B}→{Y};NOT {X}\n{C}→NOT|{Z}",
    "negated flags": f"gene,term,negated\n{A},{X},False\n{A},{Y},False\n{B},{Y},False\n{C},{Z},True",
    "gene2go": "#tax_id→GeneID→GO_ID→Evidence→Qualifier→GO_term→PubMed→Category\n"
    f"3702→{A}→{X}→IEA→involved_in→repair→-→Process\n3702→{A}→{Y}→IDA→involved_in→translation→1→Process\n"
    f"3702→{B}→{Y}→IDA→involved_in→translation→1→Process\n3702→{C}→{Z}→IDA→NOT enables→binding→1→Function",
    "quickgo": "GENE PRODUCT DB→GENE PRODUCT ID→SYMBOL→QUALIFIER→GO TERM→GO NAME→ECO ID→GO EVIDENCE CODE→"
    "WITH/FROM\n"
    f"UniProtKB→P1→{A}→involved_in→{X}→repair→ECO:0000305→IC→{Z}\n"
    f"UniProtKB→P1→{A}→involved_in→{Y}→x→ECO:0000314→IDA→\n"
    f"UniProtKB→P2→{B}→involved_in→{Y}→x→ECO:0000314→IDA→",
    "plaza": "# PLAZA instance: dicots_05\n"
    "#gene_id→species→go→evidence→go_source→provider→comment→description\n"
    f"{A}→ath→{X}→IEA→primary→x→→repair\n{A}→ath→{Y}→IEA→primary→x→→y\n{B}→ath→{Y}→IEA→primary→x→→y",
    "phytozome": "#pacId→locusName→transcriptName→peptideName→Pfam→KO→GO→Best-hit-arabi-name\n"
    f"371→{A}→{A}.1→{A}.1.p→PF00001→→{X},{Y}→AT5G01010.1\n372→{B}→{B}.1→{B}.1.p→→→{Y}→AT5G01020.1",
    "pannzer": f"qpid→ontology→goid→desc→ARGOT_score\n{A}→BP→0006281→DNA repair→5.5\n"
    f"{A}→BP→0006412→x y→4.5\n{B}→BP→6412→x y→3.25",
    "clusterprofiler": f"ID→Description→GeneRatio→pvalue→geneID→Count\n{X}→DNA repair→1/9→0.01→{A}→1\n"
    f"{Y}→translation→2/9→0.02→{A}/{B}→2",
    "david": f"Category→Term→Count→PValue→Genes\nGOTERM_BP→{X}~DNA repair→1→0.01→{A}\n"
    f"GOTERM_BP→{Y}~translation→2→0.02→{A}, {B}",
    "affymetrix": f"Gene Symbol→GO:Process ID\n{A}→{X}///{Y}\n{B}→{Y}",
    "tair": "!Project_name: x\n"
    + "\n".join(
        tair(*row)
        for row in [
            (A, "involved in", X, "IMP"),
            (A, "acts upstream of", Y, "IEA"),
            (B, "involved in", Y, "IDA"),
            (B, "not involved in", X, "IMP"),
            (C, "involved in", Z, "ND"),
        ]
    ),
    "gpad 1.1": f"!gpa-version: 1.1\nTAIR→{A}→involved_in→{X}→PMID:1→ECO:0000314→→→20200131→X→→\n"
    f"TAIR→{A}→involved_in→{Y}→PMID:1→ECO:0000501→→→20200131→X→→\n"
    f"TAIR→{B}→involved_in→{Y}→PMID:1→ECO:0000315→→→20200131→X→→\n"
    f"TAIR→{B}→involved_in|NOT→{X}→PMID:1→ECO:0000315→→→20200131→X→→\n"
    f"TAIR→{C}→enables→{Z}→GO_REF:1→ECO:0000307→→→20200131→X→→",
    "gpad 2.0": f"!gpad-version: 2.0\nTAIR:{A}→→RO:0002331→{X}→PMID:1→ECO:0000314→→→2020-01-31→X→→\n"
    f"TAIR:{A}→→RO:0002331→{Y}→PMID:1→ECO:0000314→→→2020-01-31→X→→\n"
    f"TAIR:{B}→→RO:0002331→{Y}→PMID:1→ECO:0000314→→→2020-01-31→X→→\n"
    f"TAIR:{B}→NOT→RO:0002331→{X}→PMID:1→ECO:0000314→→→2020-01-31→X→→",
    "gaf with stray quotes": "\n".join(
        [gaf(A, X, name='"open'), gaf(A, Y, name='"a', synonyms='b"'), gaf(B, Y, name='shut"')]
    ),
    "gaf with odd dates": "\n".join([gaf(A, X, date="05232017"), gaf(A, Y, date="20175230"), gaf(B, Y)]),
    "table with stray quotes": f'gene→term→note\n{A}→{X}→"open\n{A}→{Y}→5" long\n{B}→{Y}→shut"',
    "cell of two lines": f'gene→note→term\n{A}→"two\nlines"→{X}\n{A}→"a→tab"→{Y}\n{B}→"say ""x"""→{Y}',
    "uniprot": "Entry→Reviewed→Gene Names→Gene Names (ordered locus)→Gene Ontology (GO)\n"
    f"Q1→reviewed→NAC1 At1g01010→At1g01010→DNA repair [{X}]; translation, cytosolic [{Y}]\n"
    f"Q2→reviewed→At1g01020→At1g01020→x [{Y}]\nQ3→reviewed→→→",
    "uniprot of 2020": f"Entry→Entry name→Gene names→Gene ontology IDs\n"
    f"Q1→A_ARATH→NAC1 At1g01010 T25K16.1→{X}; {Y}\nQ2→B_ARATH→At1g01020→{Y}",
    "funannotate": "GeneID→TranscriptID→Feature→Contig→Start→Stop→Strand→Name→Product→EC_number→GO Terms\n"
    f"{A}→{A}-T1→mRNA→s1→1→90→+→→a protein→2.1.1.310→"
    f"GO_process: {X} - DNA repair [Evidence IEA];GO_process: {Y} - x [Evidence IEA]\n"
    f"{B}→{B}-T1→mRNA→s1→100→190→+→→a protein→→GO_process: {Y} - x [Evidence IEA]",
    "eggnog 1": "# emapper version: 1.0.3\n"
    "#query_name→seed_eggNOG_ortholog→seed_ortholog_evalue→seed_ortholog_score→predicted_gene_name→"
    "GO_terms→KEGG_KOs\n"
    f"{A}→{SEED}→→{X},{Y}→K00001\n{B}→{SEED}→NAC→{Y}→\n# 2 queries scanned",
    "eggnog 2.0.1": "#query_name→seed_eggNOG_ortholog→seed_ortholog_evalue→seed_ortholog_score→"
    "best_tax_level→Preferred_name→GOs→EC\n"
    f"{A}→{SEED}→asterids→→{X},{Y}→→Viridiplantae→S→a protein\n"
    f"{B}→{SEED}→asterids→→{Y}→2.7.1.1→Viridiplantae→S→a protein",
    "eggnog without a header": f"{A}→{SEED}→COG1@1|root→33090|Viridiplantae→K→a protein→-→{X},{Y}→-\n"
    f"{B}→{SEED}→COG1@1|root→33090|Viridiplantae→K→a protein→-→{Y}→2.7.1.1",
    "msigdb under another name": f"{X}→http://x.org/1→{A}→{A}\n{Y}→http://x.org/2→{A}→{B}",
    "sets under another name": f"{X}→{A}\n{Y}→{A}→{B}→{A}",
}


@pytest.mark.parametrize("layout", READ)
def test_layouts_give_the_same_annotations(rows, layout):
    assert rows("annotations", READ[layout]) == EXPECTED


REFUSED = {
    "two kinds of term": (
        f"gene→GO→KEGG\n{A}→{X}→ko:K00001\n{B}→{Y}→ko:K00002",
        'could be the term.*term = "GO"',
    ),
    "go and its parent": (f"gene→a→b\n{A}→{X}→{Y}\n{B}→{Y}→{Z}", "could be the term"),
    "two columns of genes": (
        f"gene→AGI→GO\nSolyc01g005000→{A}→{X}\nSolyc01g005010→{B}→{Y}",
        "could be the gene",
    ),
    "unnamed columns": (f"{A}→repair→nucleus\n{B}→translation→cytosol", "could be the term"),
    "scores": (f"{A}→0.53\n{B}→0.75", "holds numbers"),
    "named scores": (f"gene→logFC\n{A}→1.5\n{B}→2.25", "holds numbers"),
    "a network": (f"{A}→{B}\n{B}→{C}", "holds genes"),
    "zeros and ones": (f"gene→repair→stress\n{A}→0→1\n{B}→1→0", "could be the term"),
    "go terms as headings": (f"gene→{X}→{Y}\n{A}→0→1\n{B}→1→0", "could be the term"),
    "named sets": (f"repair→{A}→{B}→{C}\nstress→{B}→{C}", 'format = "gmt"'),
    "terms first": ("SET_A→TP53\nSET_A→BAX\nSET_B→MYC\nSET_B→MAX", "either column may hold the genes"),
    "flags": (f"gene,term,value\n{A},{X},1\n{A},{Y},0", "may say which rows hold"),
    "named species": (f"species→gene→go\nhuman→TP53→{X}\nmouse→Tp53→{Y}", "several species"),
    "gaf without a column": ("!gaf-version: 2.2\n" + gaf(A, X).replace("→→GO:", "→GO:"), "term in column 5"),
    "best hits": (f"Solyc01g005000→{A}→a kinase\nSolyc01g005010→{B}→a lipase", "term"),
    "eggnog without go": (f"#query→seed_ortholog→evalue→score→GOs→EC\n{A}→{SEED}→-→2.7.1.1", "no GO terms"),
    "gene_info": (
        "#tax_id→GeneID→Symbol→LocusTag→Synonyms→dbXrefs\n9606→7157→TP53→-→P53→MIM:191170",
        "the term",
    ),
    "blast": (
        f"{A}→{B}→80.5→100→2→0→1→100→1→100→1e-50→200.5\n{B}→{C}→70.25→90→2→0→1→90→1→90→1e-40→150.1",
        "the gene|the term",
    ),
    "bed": (f"Chr1→100→900→{A}\nChr1→1000→1900→{B}", "term"),
    "fasta": (f">{A} a protein\nMKV\n>{B} a protein\nMLA", "FASTA"),
    "two taxa": ("\n".join([gaf("TP53", X, taxon=9606), gaf("Tp53", Y, taxon=10116)]), "2 taxa.*taxon = "),
    "one code, two names": (
        f"BINCODE,NAME,IDENTIFIER\n26.2,misc.UGT,{A}\n26.2,misc.ferredoxin,{B}",
        "26.2 is named both",
    ),
    "one code, two labels": (f"{A}→20 stress\n{B}→20 Cytoskeleton organisation", "20 is named both"),
    "shifted cells": (f"gene,note,term\n{A},a kinase,{X}\n{B},a kinase, putative,{Y}", "term|more cells"),
    "records with qualifiers": (f'[{{"gene": "{A}", "term": "{X}", "qualifier": "NOT"}}]', "qualifier"),
    "columns in json": (f'{{"gene": ["{A}", "{B}"], "term": ["{X}", "{Y}"]}}', "should map each gene"),
}


@pytest.mark.parametrize("layout", REFUSED)
def test_other_layouts_are_refused(rows, layout):
    content, cause = REFUSED[layout]
    with pytest.raises(InputError, match=f"(?s){cause}"):
        rows("annotations", content)


@pytest.mark.parametrize(
    ("cell", "terms"),
    [
        ("ko00010,ko00020,map00010", ["ko00010", "ko00020", "map00010"]),
        ("2.7.1.1,2.7.1.-", ["2.7.1.-", "2.7.1.1"]),
        ("ko:K00844,ko:K00845", ["ko:K00844", "ko:K00845"]),
        ("29.7.7 1,3-1,6-mannosidase, 26.2 1,3,5-triol | 35 unknown", ["26.2", "29.7.7", "35"]),
        ("kinase,transport;", ["kinase", "transport"]),
        (
            "transport, vesicle-mediated|1,3-glucan synthesis",
            ["1,3-glucan synthesis", "transport, vesicle-mediated"],
        ),
        ("['cell wall', 'stress']", ["cell wall", "stress"]),
    ],
)
def test_lists_of_other_terms(rows, cell, terms):
    assert rows("annotations", f"gene→term\n{A}→{cell}") == [(A, term) for term in terms]


def test_fields_choose_one_column_of_a_named_format(rows):
    assert rows("annotations", READ["eggnog 2.0.1"], fields={"gene": 1, "term": 7}) == EXPECTED
    assert rows("annotations", READ["eggnog 2.0.1"], fields={"term": "EC"}) == [(B, "2.7.1.1")]


def test_a_gmt_is_known_by_its_name_inside_a_zip(rows):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("sets.gmt", f"bin\tgene\nrepair\t{A}\t{B}\nstress\t{B}\t{C}\n")
    expected = [(A, "repair"), (B, "repair"), (B, "stress"), (C, "stress")]
    assert rows("annotations", packed.getvalue(), "sets.zip") == expected


@pytest.mark.parametrize("second", ["KEGG", "http://x.org", "A set of genes", "", "hsa04110"])
def test_a_gmt_description_is_no_gene(rows, second):
    content = "\n".join(f"set{at}→{second}→TP53→MYC" for at in range(3))
    assert {gene for gene, _ in rows("annotations", content, "sets.gmt")} == {"TP53", "MYC"}


def test_a_series_of_ids_in_a_gmt_s_second_column_is_no_gene(rows):
    content = "one→M1→TP53→BAX\ntwo→M2→CDK1\nthree→M3→MYC"
    assert [gene for gene, _ in rows("annotations", content, "sets.gmt")] == ["BAX", "CDK1", "MYC", "TP53"]


def test_loci_are_the_genes_in_either_column(rows):
    assert rows("annotations", f"ko00010→{A}\nko00020→{B}") == [(A, "ko00010"), (B, "ko00020")]


def test_a_not_is_kept_with_the_branch_of_each_term(write):
    path = write("a.gaf", "\n".join([gaf(A, X), gaf(A, Y, qualifier="involved_in|not")]))
    table = read_annotations(path, BaseSource(kind="annotations", path=str(path)))
    assert table.rows[["term", "negated"]].to_numpy().tolist() == [[X, False], [Y, True]]
    assert table.terms["namespace"].tolist() == ["biological_process"] * 2


def test_odd_dates_are_noted(write):
    table = inspect_file(write("a.gaf", READ["gaf with odd dates"]), "annotations")
    assert "2 dates, such as 05232017 on line 1" in table.notes[0]


def test_a_taxon_is_chosen_or_is_nearly_the_whole_file(rows):
    assert rows("annotations", REFUSED["two taxa"][0], taxon=10116) == [("Tp53", Y)]
    strains = "\n".join([*[gaf("TP53", X, taxon=9606)] * 30, gaf("Tp53", Y, taxon=10116)])
    assert rows("annotations", strains) == [("TP53", X)]


@pytest.mark.parametrize(
    "content",
    [
        f"Gene stable ID→GO term accession→GO domain\n{A}→{X}→biological_process\n{B}→{Z}→molecular_function",
        f"SeqName→GO IDs\n{A}→P:{X}; F:{Z}",
        f"gene→BP→MF\n{A}→{X}→{Z}",
        f"!gpa-version: 1.1\nX→{A}→involved_in→{X}→P:1→ECO:0000314→→→20200131\n"
        f"X→{B}→enables→{Z}→P:1→ECO:0000314→→→20200131",
    ],
    ids=["biomart", "blast2go", "columns", "gpad"],
)
def test_aspect_takes_effect_wherever_the_file_tells_the_branch(rows, content):
    assert rows("annotations", content, aspect="P") == [(A, X)]


def test_evidence_in_eco_is_chosen_by_its_go_code(rows):
    assert rows("annotations", READ["gpad 1.1"], evidence=["experimental"]) == [(A, X), (B, Y)]
    with pytest.raises(InputError, match="ECO:0009999"):
        rows("annotations", READ["gpad 1.1"].replace("0000501", "0009999"), exclude_evidence=["IEA"])
    with pytest.raises(InputError, match="IAE is no evidence code"):
        rows("annotations", READ["gpad 1.1"], exclude_evidence=["IAE"])


def test_part_of_stays_in_its_branch_and_obsolete_terms_are_replaced(write):
    stanzas = [
        f"id: {X}\nname: repair ! a remark\nnamespace: biological_process",
        f'id: {Y}\nname: part {{note="x"}}\nnamespace: biological_process\nrelationship: part_of {X}',
        f"id: {Z}\nname: binding\nnamespace: molecular_function\nrelationship: part_of {X} ! repair",
        f"id: GO:0000002\nnamespace: biological_process\n"
        f'is_a: {Y} {{gci_relation="part_of", gci_filler="X:1"}}',
        f"id: GO:0000001\nis_obsolete: true\nreplaced_by: {Y}",
    ]
    table = inspect_file(write("go.obo", "".join(f"[Term]\n{stanza}\n\n" for stanza in stanzas)), "ontology")
    assert table.parents.to_numpy().tolist() == [[Y, X, "part_of"]]
    assert table.retired == {"GO:0000001": Y}
    assert set(table.terms["name"]) == {"repair", "part", "binding", ""}


@pytest.mark.parametrize(
    "content",
    [
        f"{Y}→{X}\n{Z}→{X}",
        f"parent→child\n{X}→{Y}\n{X}→{Z}",
        f"id,name,is_a\n{X},root,\n{Y},a,\"is_a: {X} ! root, of all\"\n{Z},b,['{X}']",
        f"term→relation→parent\n{Y}→is_a→{X}\n{Z}→is a→{X}\n{Z}→regulates→{Y}",
    ],
)
def test_tables_of_parents(write, content):
    parents = inspect_file(write("terms.txt", content), "ontology").parents
    assert sorted(parents.to_numpy().tolist()) == [[Z, X, "is_a"], [Y, X, "is_a"]]


def test_parents_that_are_no_listed_terms_are_noted(write):
    table = inspect_file(write("terms.txt", f"id→parent\n{Y}→{X}\n{Z}→{Y}"), "ontology")
    assert table.notes == (f"1 parents, such as {X}, are not listed as terms.",)


def test_names_are_no_parents_and_parents_no_children(rows):
    with pytest.raises(InputError, match="parents seem to come first"):
        rows("ontology", f"{X}→{Y}\n{X}→{Z}")
    with pytest.raises(InputError, match="no column for the parent"):
        rows("ontology", f"term→name→broader\n{X}→DNA repair→{Z}\n{Y}→translation→{Z}")
