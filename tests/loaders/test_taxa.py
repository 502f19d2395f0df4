"""No row or name of another species reaches the genes of the study's."""

import pytest

from geneloom.errors import InputError
from geneloom.loaders.identifiers.join import read_sources
from geneloom.loaders.read import inspect_file
from geneloom.loaders.spec import Species
from geneloom.sources.annotations import AnnotationsSource

# The kind, the header, a human row, and a rat's row in which `rat` stands out.
FILES = {
    "annotations": ("annotations", "gene→term→taxon", "TP53→repair→taxon:9606", "TP53→rat→taxon:10116"),
    "domains": ("domains", "gene→pfam→tax_id", "TP53→PF00870→9606", "TP53→rat→10116"),
    "positions": ("positions", "gene→chr→start→end→tax_id", "TP53→17→1→9→9606", "Ins2→rat→1→9→10116"),
    "aliases": ("aliases", "gene→alias→tax_id", "TP53→P53→9606", "TP53→rat→10116"),
    "gene2pubmed": ("citations", "#tax_id→GeneID→PubMed_ID", "9606→7157→12820902", "10116→24842→15010618"),
    "edges": ("network", "gene1→gene2→taxon", "TP53→MDM2→NCBITaxon:9606", "TP53→rat→NCBITaxon:10116"),
    "string": (
        "network",
        "protein1 protein2 combined_score",
        "9606.ENSP00001 9606.ENSP00002 900",
        "10116.ENSP00001 10116.rat 900",
    ),
    "string aliases": (
        "aliases",
        "#string_protein_id→alias→source",
        "9606.ENSP00001→P53→a_b",
        "10116.ENSP00001→rat→a_b",
    ),
    "gpi": (
        "aliases",
        "!gpi-version: 1.2",
        "UniProtKB→P04637→TP53→p53→P53→protein→taxon:9606",
        "UniProtKB→P10361→TP53→p53→rat→protein→taxon:10116",
    ),
}


@pytest.mark.parametrize("layout", FILES)
def test_another_taxon_leaves_no_trace(write, layout):
    kind, header, human, rat = FILES[layout]
    alone = inspect_file(write("human.txt", f"{header}\n{human}"), kind)
    even = write("even.txt", f"{header}\n{human}\n{rat}")
    with pytest.raises(InputError, match="2 taxa"):
        inspect_file(even, kind)
    nearly = write("nearly.txt", "\n".join([header, *[human] * 30, rat]))
    for table in (inspect_file(even, kind, taxon=9606), inspect_file(nearly, kind)):
        assert table.rows.to_numpy().tolist() == alone.rows.to_numpy().tolist()


def test_an_interaction_of_string_between_two_species_is_dropped(rows):
    links = "protein1 protein2 combined_score\n9606.ENSP01 9606.ENSP02 900\n9606.ENSP01 11676.GAG 900"
    assert len(rows("network", links)) == 1


def test_another_taxon_s_name_for_a_symbol_translates_nothing(write, join):
    write("names.txt", "gene→alias→tax_id\nTP53→P53→9606\nTP53→Ratname→10116\nMDM2→HDM2→9606")
    write("terms.txt", "gene→term\nTP53→repair\nMDM2→repair")
    write("net.txt", "gene1→gene2\nP53→HDM2\nRatname→MDM2")
    edges = join(
        {"human": "TP53|MDM2"},
        terms={"kind": "annotations", "path": "terms.txt"},
        net={"kind": "network", "path": "net.txt"},
        names={"kind": "aliases", "path": "names.txt", "taxon": 9606},
    ).tables["net"]
    assert "listed before" not in edges.dropped and len(edges.rows) == 1


def test_the_files_of_one_source_are_of_one_taxon(write, join):
    _, header, human, rat = FILES["annotations"]
    write("human.txt", f"{header}\n{human}")
    write("rat.txt", f"{header}\n{rat}")
    source = {"kind": "annotations", "path": "*.txt"}
    with pytest.raises(InputError, match=r"different taxa \(9606, 10116\)"):
        join({"human": None}, terms=source)
    assert join({"human": None}, terms=source | {"taxon": 9606}).tables["terms"].rows["term"].tolist() == [
        "repair"
    ]


def test_the_main_taxon_of_a_file_does_not_displace_the_species(write, tmp_path):
    _, header, human, rat = FILES["annotations"]
    write("terms.txt", "\n".join([header, *[human] * 30, rat]))
    sources = {"terms": AnnotationsSource(kind="annotations", path="terms.txt")}
    with pytest.raises(InputError, match="taxon = 10116"):
        read_sources("rat", {"rat": Species(taxon=10116)}, sources, tmp_path)
    assert (
        read_sources("human", {"human": Species(taxon=9606)}, sources, tmp_path).report["terms"]["kept"] == 1
    )


def test_a_species_has_annotations_of_one_taxon_unless_it_says_otherwise(write, join):
    _, header, human, rat = FILES["annotations"]
    write("human.txt", f"{header}\n{human}")
    write("rat.txt", f"{header}\n{rat}")
    first, second = ({"kind": "annotations", "path": name} for name in ("human.txt", "rat.txt"))
    with pytest.raises(InputError, match="taxon = 10116"):
        join({"human": None}, first=first, second=second)
    assert join({"human": None}, first=first, second=second | {"taxon": 10116}).report["second"]["kept"] == 1
