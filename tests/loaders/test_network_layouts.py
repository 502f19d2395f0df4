"""Networks as other programs and people lay them out: each is read right, or refused with its cause."""

import pytest

from geneloom.errors import InputError

A, B, C = "AT1G01010", "AT1G01020", "AT1G01030"


def edges(weights=(1, 1), kind="", directed=False):
    return [(A, B, kind, weights[0], directed), (B, C, kind, weights[1], directed)]


def mitab(first, second, *, taxa=(3702, 3702), negative="false", score=0.5):
    ids = [f"uniprotkb:Q{gene[-3:]}" for gene in (first, second)]
    aliases = [
        f"uniprotkb:N{gene[-3:]}(gene name)|uniprotkb:{gene.capitalize()}(locus name)"
        for gene in (first, second)
    ]
    cells = [
        *ids,
        "intact:EBI-1",
        "intact:EBI-2",
        *aliases,
        'psi-mi:"MI:0018"(two hybrid)',
        "Nobody (2020)",
        "pubmed:1",
    ]
    cells += [f'taxid:{taxon}(arath)|taxid:{taxon}("A plant (cress)")' for taxon in taxa]
    cells += ['psi-mi:"MI:0915"(physical association)', 'psi-mi:"MI:0469"(IntAct)', "intact:EBI-3"]
    return "→".join([*cells, f"author score:high|intact-miscore:{score}", *["-"] * 20, negative])


def biogrid(*entries):
    sides = ["Entrez Gene", "Systematic Name", "Official Symbol", "Organism ID"]
    header = "→".join(f"{name} Interactor {side}" for name in sides for side in "AB")
    return "\n".join(
        [
            f"#BioGRID Interaction ID→{header}→Experimental System Type",
            *(f"1→{entry}→physical" for entry in entries),
        ]
    )


WEIGHTED, DIRECTED = edges((0.5, 0.75)), edges(directed=True)
MITAB = "\n".join(
    [mitab(A, B), mitab(B, C, score=0.75), mitab(A, C, negative="true"), mitab(A, C, taxa=(3702, 9606))]
)
READ = {
    "unknown headings": (f"Links→Rechts\n{A}→{B}\n{B}→{C}", edges()),
    "r default names": (f'"","V1","V2","V3"\n"1","{A}","{B}",0.5\n"8","{B}","{C}",0.75', WEIGHTED),
    "melted correlations": (f"Var1,Var2,value\n{A},{B},0.5\n{B},{C},0.75", WEIGHTED),
    "pandas stack": (f"level_0,level_1,0\n{A},{B},0.5\n{B},{C},0.75", WEIGHTED),
    "hmisc": (f"row,column,cor,p\n{A},{B},0.5,0.001\n{B},{C},0.75,0.002", WEIGHTED),
    "wgcna": (
        f"fromNode→toNode→weight→direction→fromAltName→toAltName\n{A}→{B}→0.5→undirected→NA→NA\n"
        f"{B}→{C}→0.75→undirected→NA→NA",
        WEIGHTED,
    ),
    "gephi": (
        f"Source,Target,Type,Id,Weight\n{A},{B},Directed,0,0.5\n{B},{C},Directed,1,0.75",
        edges((0.5, 0.75), directed=True),
    ),
    "genie3": (
        f"regulatoryGene→targetGene→weight\n{A}→{B}→0.5\n{B}→{C}→0.75",
        edges((0.5, 0.75), directed=True),
    ),
    "grnboost": (f",TF,target,importance\n4,{A},{B},0.5\n2,{B},{C},0.75", edges((0.5, 0.75), directed=True)),
    "aracne": (
        f"Regulator→Target→MI→pvalue\n{A}→{B}→0.5→1e-9\n{B}→{C}→0.75→1e-8",
        edges((0.5, 0.75), directed=True),
    ),
    "tf and gene": (f"gene,TF\n{B},{A}\n{C},{B}", DIRECTED),
    "kinases": (f"kinase,substrate,site\n{A},{B},S15\n{B},{C},T20", DIRECTED),
    "omnipath": (
        f"source→target→is_directed→is_stimulation→n_references\n{A}→{B}→1→1→3\n{B}→{C}→1→0→2",
        DIRECTED,
    ),
    "source database": (
        f"source,gene_a,gene_b,pubmed\nBioGRID,{A},{B},12345678\nIntAct,{B},{C},12345679",
        edges(),
    ),
    "bait and prey": (f"Table S2. Pull-downs\n\nPrey→Bait→SaintScore\n{B}→{A}→0.5\n{C}→{B}→0.75", WEIGHTED),
    "snap": (f"# Undirected graph\n# FromNodeId→ToNodeId\n{A}→{B}\n{B}→{C}", edges()),
    "a comment of three words": (f"# gene interaction list\n{A} {B} 0.5\n{B} {C} 0.75", WEIGHTED),
    "type between": (f"{A}→activates→{B}\n{B}→activates→{C}", edges(kind="activates", directed=True)),
    "type and weight": (f"{A}→{B}→binding→0.5\n{B}→{C}→binding→0.75", edges((0.5, 0.75), "binding")),
    "references": (f"{A}→{B}→binding→12345678\n{B}→{C}→binding→22222222;22222223", edges(kind="binding")),
    "references alone": (f"{A}→{B}→12345678\n{B}→{C}→9873452", edges()),
    "trrust": (
        f"{A}→{B}→Unknown→1111111\n{B}→{C}→Unknown→22222222;22222223",
        edges(kind="Unknown", directed=True),
    ),
    "arrows": (f"{A} -> {B}\n{C} <- {B}", DIRECTED),
    "arrows in a column": (f"Gene1→Gene2→Direction\n{B}→{A}→<-\n{B}→{C}→-|", DIRECTED),
    "string actions": (
        f"item_id_a→item_id_b→is_directional→a_is_acting\n{B}→{A}→t→f\n{A}→{B}→t→t\n{B}→{C}→t→t",
        DIRECTED,
    ),
    "two spellings of a type": (f"{A}→{B}→binding\n{B}→{C}→Binding\n{B}→{A}→binding", edges(kind="binding")),
    "networkx": (f"{A} {B} {{}}\n{B} {C} {{}}", edges()),
    "mitab": (MITAB, edges(kind="physical association")),
    "mitab with a header": (
        "#ID(s) interactor A→ID(s) interactor B" + "→x" * 34 + "\n" + MITAB,
        edges(kind="physical association"),
    ),
    "biogrid without entrez": (
        biogrid(f"-→2→{A}→{B}→S1→S2→3702→3702", f"2→-→{B}→{C}→S2→S3→3702→3702"),
        edges(kind="physical"),
    ),
}


@pytest.mark.parametrize("layout", READ)
def test_layouts_give_their_edges(rows, layout):
    content, expected = READ[layout]
    assert rows("network", content) == expected


REFUSED = {
    "adjacency matrix": (f"→{A}→{B}→{C}\n{A}→0→1→0\n{B}→1→0→1\n{C}→0→1→0", "adjacency matrix"),
    "r matrix": (f"{A} {B} {C}\n{A} 1 0.5 0.1\n{B} 0.5 1 0.2\n{C} 0.1 0.2 1", "adjacency matrix"),
    "bare matrix": ("0,1,0,1\n1,0,1,0\n0,1,0,0\n1,0,0,0", "weight|source"),
    "regulators by targets": (f"TF,{B},{C}\n{A},0,1\nAT2G01010,1,0", "second column of genes"),
    "adjacency list": (f"{A}→{B}→{C}\n{B}→{C}→{A}", "could be the source and the target"),
    "lists of targets": (f"TF→targets\n{A}→{B},{C}\n{B}→{C}", "several genes"),
    "mixed separators": (f"{A}→{B} 0.5\n{B}→{C} 0.6", "separators were mixed"),
    "words above ids": ("dl→cact\nCG1234→CG5678\nCG2345→CG5678", "header = false"),
    "two scores": (f"gene1→gene2→PCC→SCC\n{A}→{B}→0.9→0.8", 'channel = "PCC"'),
    "two scores without a header": (f"{A}→{B}→0.9→0.01\n{B}→{C}→0.8→0.02", 'channel = "3"'),
    "labels of pairs": (f"gene1,gene2,label\n{A},{B},1\n{B},{C},0", "may or may not be the weight"),
    "fold changes": (f"gene1,gene2,log2FC\n{A},{B},1.5\n{B},{C},2.5", "may or may not be the weight"),
    "pairs that do not interact": (
        f"gene1,gene2,interacts\n{A},{B},yes\n{B},{C},no",
        "may say which rows hold",
    ),
    "numbered rows of entrez ids": ("1→7157→4193\n2→672→5800", "may or may not be the weight"),
    "p-values": (f"{A}→{B}→1e-9\n{B}→{C}→2.5e-12", "may or may not be the weight"),
    "weights in braces": (f"{A} {B} {{'weight': 0.5}}\n{B} {C} {{'weight': 0.75}}", "NetworkX"),
    "annotations": (f"{A}→GO:0006281\n{B}→GO:0006412", "GO terms"),
    "edge ids first": (f"edge→x1→y1\nE0001→{A}→{B}\nE0002→{B}→{C}", "could be the source"),
    "a gene's modules": (f"gene,module\n{A},blue\n{B},blue\n{C},red", "second column of genes"),
    "two taxa": (biogrid("1→2→-→-→TP53→MDM2→9606→9606", "3→4→-→-→Brca1→Mdm2→10090→10090"), "2 taxa"),
    "cytoscape json": ('{"elements": {"edges": []}}', "JSON"),
    "git lfs": ("version https://git-lfs.github.com/spec/v1\noid sha256:0f\nsize 12", "Git LFS"),
    "pajek": ('*Vertices 2\n1 "a"\n2 "b"\n*Edges\n1 2', "Pajek"),
    "gml": ('graph [\n node [\n id 0\n label "a"\n ]\n]', "GML"),
}


@pytest.mark.parametrize("layout", REFUSED)
def test_other_layouts_are_refused(rows, layout):
    content, cause = REFUSED[layout]
    with pytest.raises(InputError, match=f"(?s){cause}"):
        rows("network", content)


@pytest.mark.parametrize(
    "content",
    [
        "TP53→MDM2\nEGFR→GRB2\nMYC→MAX",
        "dl→cact\nCG1234→dl\nTl→spz",
        "7157,4193\n672,580",
        "unc-22 let-60\nlin-3 let-23",
        "P04637 Q00987\nP38398 Q99728",
    ],
)
def test_a_plain_list_keeps_its_first_edge(rows, content):
    assert len(rows("network", content)) == content.count("\n") + 1


@pytest.mark.parametrize(
    ("kind", "directed"),
    [
        *(
            (kind, True)
            for kind in (
                "transcriptional activation",
                "dephosphorylation",
                "allosteric inhibition",
                "inh_ncRNA",
                "up-regulates",
            )
        ),
        *(
            (kind, False)
            for kind in (
                "actin binding",
                "co-regulated",
                "coregulation",
                "activated by",
                "coactivator complex",
                "synthetic lethality",
            )
        ),
    ],
)
def test_a_type_s_words_give_its_direction(rows, kind, directed):
    assert rows("network", f"gene1→gene2→type\n{A}→{B}→{kind}") == [(A, B, kind, 1, directed)]


def test_the_source_may_list_the_directed_types(rows):
    content = f"{A}→{B}→cleaves\n{B}→{C}→activation"
    assert [edge[4] for edge in rows("network", content, directed=["cleaves"])] == [True, False]
    with pytest.raises(InputError, match="no interactions of type cleave"):
        rows("network", content, directed=["cleave"])


def test_min_weight_needs_a_weight_and_comes_before_the_check_of_signs(rows):
    content = f"gene1→gene2→PCC→MR\n{A}→{B}→0.91→1.4\n{B}→{C}→-0.85→20100.5\n{A}→{C}→0.01→9000.2"
    assert rows("network", content, min_weight=0.7) == [(A, B, "", 0.91, False)]
    assert [edge[3] for edge in rows("network", content, channel="none")] == [1, 1, 1]
    with pytest.raises(InputError, match="`min_weight` has no effect"):
        rows("network", f"{A}→{B}", min_weight=0.7)


def test_a_taxon_and_a_score_of_mitab_can_be_chosen(rows):
    assert rows("network", REFUSED["two taxa"][0], taxon=10090) == [("Brca1", "Mdm2", "physical", 1, False)]
    assert [edge[3] for edge in rows("network", MITAB, channel="intact-miscore")] == [0.5, 0.75]


def test_small_whole_numbers_without_a_heading_may_be_ranks(rows):
    def weights(*numbers, **keys):
        lines = f"{A}→{B}→{numbers[0]}\n{A}→{C}→{numbers[1]}"
        return [row[3] for row in rows("network", lines, **keys)]

    with pytest.raises(InputError, match='channel = "3"'):
        weights(1, 2)
    assert weights(1, 2, channel="3") == [1, 2]
    assert [weights(1, 1), weights(900, 150), weights(1, 2.5)] == [[1, 1], [900, 150], [1, 2.5]]


def test_source_and_target_come_before_their_symbols(rows):
    omnipath = "source→target→source_genesymbol→target_genesymbol→is_directed\nP04637→Q00987→TP53→MDM2→1"
    assert rows("network", omnipath) == [("P04637", "Q00987", "", 1, True)]
