"""`export annotations`, read back by the tools that it is for."""

import gseapy
import pandas as pd
import pytest
from goatools.anno.gaf_reader import GafReader
from goatools.anno.idtogos_reader import IdToGosReader
from PIL import Image

from geneloom.errors import GeneloomWarning
from geneloom.export.annotation_formats import StudyFacts
from geneloom.export.annotations import AnnotationSet
from geneloom.labels.ontology import Ontology
from geneloom.loaders.read import inspect_file

ROOT, REPAIR, BINDING = "GO:0008150", "GO:0006281", "GO:0005524"
# goatools leaves its files open.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


def pairs(table):
    return set(zip(table["gene"], table["term"], strict=True))


def go_annotations(taxon=3702, namespace="molecular_function"):
    terms = pd.DataFrame({"term": [ROOT, REPAIR, BINDING], "name": ["root", "DNA repair", "ATP binding"]})
    ontology = Ontology(terms.assign(parents=[[], [ROOT], []], namespace=[None, None, namespace]), [])
    table = pd.DataFrame(
        [
            (
                "AT1G01010",
                "SEPT2",
                "=1+1\tkinase",
                REPAIR,
                "DNA repair",
                "curated",
                "tair",
                "IDA",
                "2019-03-04",
                None,
                None,
            ),
            (
                "AT1G01010",
                "SEPT2",
                "=1+1\tkinase",
                BINDING,
                "ATP binding",
                "curated",
                "tair",
                None,
                None,
                None,
                None,
            ),
            (
                "AT1G01020",
                None,
                None,
                REPAIR,
                "DNA repair",
                "predicted",
                None,
                None,
                None,
                0.9,
                "family transfer",
            ),
        ],
        columns="gene symbol description term name origin source evidence date precision basis".split(),  # noqa: SIM905
    )
    return AnnotationSet(table, StudyFacts("my study", taxon, ontology, {}, 0.8, table[:0]))


def test_goatools_reads_the_gaf_and_tells_predictions_apart(tmp_path):
    annotations = go_annotations()
    [file] = annotations.save(tmp_path / "a.gaf")
    reader = GafReader(str(file))
    assert reader.chk_associations(str(tmp_path / "faults.log"))
    rows = [(row.DB_ID, row.GO_ID, row.NS, row.Evidence_Code, row.Assigned_By) for row in reader.associations]
    assert rows == [
        ("AT1G01010", REPAIR, "BP", "IDA", "tair"),
        ("AT1G01010", BINDING, "MF", "IEA", "tair"),
        ("AT1G01020", REPAIR, "BP", "IEA", "geneloom"),
    ]
    assert reader.associations[0].Taxon == [3702] and reader.associations[0].Date.year == 2019
    assert pairs(inspect_file(file, "annotations").rows) == pairs(annotations.table)


def test_a_gaf_guesses_neither_species_nor_aspect(tmp_path):
    with pytest.warns(GeneloomWarning, match="unidentified species"):
        go_annotations(taxon=None).save(tmp_path / "a.gaf")
    with pytest.warns(GeneloomWarning, match=f"aspect of {BINDING}.* 1 of 3"):
        go_annotations(namespace=None).save(tmp_path / "b.gaf")


def test_gene2go_has_its_predictions_in_a_second_file(tmp_path):
    annotations = go_annotations()
    both, predicted = annotations.save(tmp_path / "gene2go.map")
    assert both.read_text() == f"AT1G01010\t{BINDING}, {REPAIR}\nAT1G01020\t{REPAIR}\n"
    assert IdToGosReader(str(predicted)).id2gos == {"AT1G01020": {REPAIR}}
    assert pairs(inspect_file(both, "annotations").rows) == pairs(annotations.table)


def test_a_workbook_keeps_text_as_text(tmp_path):
    [file] = go_annotations().save(tmp_path / "a.xlsx")
    sheets = pd.read_excel(file, sheet_name=None, engine="openpyxl")
    assert list(sheets["curated"].loc[0, ["symbol", "description"]]) == ["SEPT2", "=1+1\tkinase"]
    assert sheets["predicted"][["gene", "precision"]].to_numpy().tolist() == [["AT1G01020", 0.9]]


def test_gseapy_finds_the_predicted_genes_only_in_their_own_sets(command, results, predictions, tmp_path):
    assert command("export", "annotations", tmp_path / "a.gmt", "--min-precision", 0.5).exit_code == 0
    sets = gseapy.read_gmt(str(tmp_path / "a.gmt"))
    known = {row.gene for row in results.term("3.1").genes}
    predicted = set(predictions.query("term == '3.1' and precision >= 0.5")["gene"])
    assert set(sets["3.1"]) == known and set(sets["with_predicted_3.1"]) == known | predicted != known
    found = gseapy.enrich(sorted(predicted), str(tmp_path / "a.gmt"), outdir=None).results
    assert found.sort_values("P-value")["Term"].iloc[0] == "with_predicted_3.1"
    ours = inspect_file(tmp_path / "a.gmt", "annotations").rows
    assert set(ours["gene"][ours["term"] == "3.1"]) == known


def test_a_mapman_mapping_has_every_gene_and_reads_back(command, results, truth, tmp_path):
    file = tmp_path / "mapping.txt"
    assert "--format" in command("export", "annotations", file).stderr
    assert "only GO terms" in command("export", "annotations", file, "--format", "gaf").stderr
    assert command("export", "annotations", file, "--format", "mapman").exit_code == 0
    rows, table = inspect_file(file, "annotations").rows, results.annotations().table
    assert pairs(rows[~rows["term"].str.startswith("35")]) == pairs(table)
    assert set(rows["gene"]) == set(truth.index)
    assert file.read_text().count("'(predicted, precision") == (table["origin"] == "predicted").sum() > 0


def test_figures_are_written_as_svg_and_png(command, tmp_path):
    assert command("export", "figures", tmp_path).exit_code == 0
    assert ">Recall<" in (tmp_path / "precision_recall.svg").read_text()
    with Image.open(tmp_path / "layers.png") as picture:
        assert picture.width > 1000
    assert "--force" in command("export", "figures", tmp_path).stderr
