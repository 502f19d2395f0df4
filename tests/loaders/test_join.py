"""Identifiers, and sources read together."""

import pandas as pd
import pytest
from pydantic import ValidationError

from geneloom.errors import InputError
from geneloom.loaders.identifiers.resolver import Resolver
from geneloom.sources.network import NetworkSource

POTATO, CRESS = r"Soltu\.DM\.\d\dG\d{6}", r"^AT[1-5CM]G\d{5}$"


def source(kind, path, **options):
    return {"kind": kind, "path": path, **options}


@pytest.mark.parametrize("pattern", [POTATO, None])
@pytest.mark.parametrize(
    "spelling", ["Soltu.DM.02G013810.1", "soltu.dm.02g013810", "gene:Soltu.DM.02G013810.2.p"]
)
def test_suffixes_and_case_go_but_dots_within_an_id_stay(pattern, spelling):
    assert Resolver(["Soltu.DM.02G013810"], pattern).find(spelling) == "Soltu.DM.02G013810"


@pytest.mark.parametrize(
    "genes", [["F52C9.8", "F52C9.1"], ["MSTRG.1", "MSTRG.2"], ["AC012345.1", "AC012345.2"], ["dl", "Dl"]]
)
def test_similar_ids_of_different_genes_stay_apart(genes):
    resolver = Resolver.learn([genes, genes[:1]])
    assert [resolver.find(gene) for gene in genes] == genes


def test_an_alias_never_merges_genes():
    aliases = pd.DataFrame({"gene": ["A1", "B2", "B2", "B2"], "alias": ["PAP1", "PAP1", "A1", "PIP1"]})
    resolver = Resolver(["A1", "B2"], aliases=aliases)
    assert [resolver.find(name) for name in ("PAP1", "A1", "pip1", "PIP1.2")] == [None, "A1", "B2", None]
    assert resolver.reason("PAP1") == "an alias of several genes"


@pytest.fixture
def two_species(write):
    write("bins.tsv", "soltu.dm.01g000010.1→20.1\nsoltu.dm.01g000020.1→1.1")
    write("genes.bed", "c1→0→9→Soltu.DM.01G000010.1\nc1→20→29→Soltu.DM.01G000030.2")
    write(
        "groups.tsv",
        "OG1→Soltu.DM.01G000010.2 AT1G01010.1 LOC_Os03g57090\nOG2→Soltu.DM.01G000040.1 AT1G01020",
    )
    write("papers.tsv", "AT1G01010.1→111111\nAt1g01020→111111\nAT1G01030→222222")
    return {
        "bins": source("annotations", "bins.tsv"),
        "places": source("positions", "genes.bed"),
        "groups": source("homologs", "groups.tsv"),
        "papers": source("citations", "papers.tsv", species="cress"),
    }


@pytest.mark.parametrize("patterns", [(POTATO, CRESS), (None, None)])
def test_a_study_joins_with_or_without_patterns(join, two_species, patterns):
    joined = join(dict(zip(["potato", "cress"], patterns, strict=True)), **two_species)
    assert joined.genes.groupby("species")["gene"].agg(list).to_dict() == {
        "potato": [f"Soltu.DM.01G0000{number}0" for number in (1, 2, 3, 4)],
        "cress": ["AT1G01010", "AT1G01020", "AT1G01030"],
    }
    assert joined.tables["groups"].rows["species"].tolist() == ["cress", "potato"] * 2
    assert joined.report["groups"]["joins"] == {"bins": 1, "places": 1, "papers": 2}
    assert (joined.report["papers"]["genes"], joined.report["papers"]["matched"]) == (3, 2)
    assert {"LOC_Os03g57090", "AT1G01030"} <= set(joined.unmatched["id"])


def test_pairs_have_the_target_first(write, join, two_species):
    write("groups.tsv", "AT1G01010→Soltu.DM.01G000010\nSoltu.DM.01G000010→AT1G01010")
    rows = join({"potato": POTATO, "cress": CRESS}, **two_species).tables["groups"].rows
    assert rows.to_numpy().tolist() == [["Soltu.DM.01G000010", "AT1G01010", "potato", "cress"]]


def test_orthofinder_columns_give_a_species_its_unlisted_genes(write, join):
    write("terms.tsv", "abc1→x\nxyz→y")
    write("og.tsv", "Orthogroup→new→other\nOG1→abc1.t1, lone→mouse1\nOG2→xyz→mouse2")
    joined = join({"new": None}, terms=source("annotations", "terms.tsv"), og=source("homologs", "og.tsv"))
    assert joined.tables["og"].rows["gene"].tolist() == ["abc1", "lone", "xyz"]


def test_string_joins_symbols_through_its_aliases(write, join):
    write("terms.tsv", "TP53→a\nMDM2→a\nCDK4→b")
    write(
        "links.txt",
        "protein1 protein2 combined_score\n9606.P1 9606.P2 900\n9606.P2 9606.P3 800\n9606.P1 9606.P4 700",
    )
    write(
        "aliases.txt",
        """
        #string_protein_id→alias→source
        9606.P1→TP53→Ensembl_HGNC
        9606.P2→MDM2→Ensembl_HGNC
        9606.P3→CDK4→Ensembl_synonym
        9606.P3→NEW1→Ensembl_HGNC
        """,
    )
    joined = join(
        {"human": None},
        string=source("network", "links.txt"),
        aliases=source("aliases", "aliases.txt"),
        terms=source("annotations", "terms.tsv"),
    )
    edges = joined.tables["string"].rows[["source", "target"]]
    assert edges.to_numpy().tolist() == [["MDM2", "NEW1"], ["TP53", "MDM2"]]
    assert ["string", "9606.P4", "no known gene or alias"] in joined.unmatched.to_numpy().tolist()


def test_a_gaf_takes_the_names_that_the_other_sources_use(write, join):
    row = "SGD→S00000{0}→TFC{0}→→GO:0000001→x→IDA→→P→name→YAL00{0}C|tau{0}→gene→taxon:1→20200131→SGD"
    write("sgd.gaf", "\n".join(["!gaf-version: 2.2", *(row.format(number) for number in (1, 2, 3))]))
    write("edges.txt", "YAL001C YAL002C\nYAL002C YAL009W")
    joined = join({"yeast": None}, go=source("annotations", "sgd.gaf"), net=source("network", "edges.txt"))
    assert joined.tables["go"].rows["gene"].tolist() == ["YAL001C", "YAL002C", "YAL003C"]
    assert joined.tables["go"].rows.iloc[0].tolist()[2:] == ["IDA", "2020-01-31"]


@pytest.mark.parametrize(
    ("patterns", "change", "message"),
    [
        ((POTATO, CRESS), {"groups": None}, r"papers\.tsv.*no homologs source joins cress to potato"),
        (
            (POTATO, CRESS),
            {"papers": source("citations", "papers.tsv")},
            r"papers\.tsv.*AT1G01010.*do not join",
        ),
        (
            (None, None),
            {"papers": source("citations", "papers.tsv"), "groups": None},
            r"papers\.tsv.*do not join",
        ),
        (
            (POTATO, CRESS),
            {"papers": source("citations", "paper.tsv")},
            r"paper\.tsv does not exist.*papers\.tsv",
        ),
        (
            (POTATO, CRESS),
            {"bins": source("annotations", "bins.tsv", fields={"term": "bin"})},
            "no column bin",
        ),
    ],
)
def test_a_study_that_cannot_work_stops_with_the_cause(join, two_species, patterns, change, message):
    sources = {name: value for name, value in (two_species | change).items() if value}
    with pytest.raises(InputError, match=message):
        join(dict(zip(["potato", "cress"], patterns, strict=True)), **sources)


def test_missing_files_are_found_before_any_is_read(write, join):
    write("empty.tsv", b"")
    with pytest.raises(InputError, match=r"gone\.tsv does not exist"):
        join({"a": None}, first=source("annotations", "empty.tsv"), second=source("network", "gone.tsv"))


def test_options_are_checked():
    with pytest.raises(ValidationError, match="Did you mean target"):
        NetworkSource(kind="network", path="a", fields={"traget": 2})
    with pytest.raises(ValidationError, match="go together"):
        NetworkSource(kind="network", path="a", url="https://example.org/a")
