"""What becomes of a source's values once its IDs are genes."""

import numpy as np
import pandas as pd
import pytest

from geneloom import Study
from geneloom.errors import GeneloomError
from geneloom.pipeline.load import read
from geneloom.store.tables import read_table

A, B, C = "AT1G01010", "AT1G01020", "AT1G01030"
GFF = "".join(
    f"chr1\tx\tgene\t{n}00\t{n}90\t.\t+\t.\tID=gene-LOC_000{n};Name=sym{n};gene=sym{n};old_locus_tag=OLD_90{n}\n"
    f"chr1\tx\tmRNA\t{n}00\t{n}90\t.\t+\t.\tID=rna-XM_00000{n}{i}.1;Parent=gene-LOC_000{n}\n"
    f"chr1\tx\tCDS\t{n}00\t{n}90\t.\t+\t0\tParent=rna-XM_00000{n}{i}.1;protein_id=XP_00000{n}{i}.1\n"
    for n in (1, 2, 3)
    for i in (1, 2)
)


def source(kind, columns, index=None, **settings):
    return {"kind": kind, "table": pd.DataFrame(columns, index), **settings}


def joined(species=None, **sources):
    species = species or {"mine": {}}
    study = Study({"target": "mine", "species": species, "sources": sources})
    return read(study.config, study.data)[0]


def expression(columns, index):
    rows = joined(own=source("expression", columns, index, similarity="none")).tables["own"].rows
    return rows.set_index("gene")


def test_transcripts_add_up_and_repeated_probes_do_not():
    values = {"leaf": [100.5, 90.25, 7.5], "root": [0.5, 160.25, 30.5]}
    summed = 2 ** expression(values, [f"{A}.1", f"{A}.2", f"{B}.1"]).loc[A] - 1
    np.testing.assert_allclose(summed, [190.75, 160.75], rtol=1e-5)
    np.testing.assert_allclose(2 ** expression(values, [A, A, B]).loc[A] - 1, [90.25, 160.25], rtol=1e-5)


def test_estimated_counts_are_corrected_for_depth():
    library = np.array([100.5, 201, 301.5])
    rows = expression({"shallow": library, "deep": 10 * library}, [A, B, C])
    np.testing.assert_allclose(rows["shallow"], rows["deep"], rtol=1e-5)


def test_each_species_has_its_own_best_hit_and_an_isoform_is_none(tmp_path):
    hits = [("g1.t1", "g1.t2", 900), ("g1.t1", "g2.t1", 800), ("g1.t2", "g3.t1", 700)]
    hits += [("g1.t1", A, 300), ("g1.t2", B, 400)]
    lines = (f"{query}\t{hit}\t80\t100\t1\t0\t1\t100\t1\t100\t1e-50\t{bits}\n" for query, hit, bits in hits)
    (tmp_path / "hits.tsv").write_text("".join(lines))
    species = {"mine": {"pattern": r"g\d+"}, "cress": {"pattern": r"AT\dG\d{5}"}}
    rows = joined(species, hits={"kind": "homologs", "path": tmp_path / "hits.tsv"}).tables["hits"].rows
    assert rows[["gene", "homolog"]].to_numpy().tolist() == [["g1", B], ["g1", "g2"]]


def test_a_former_gene_model_in_a_homolog_file_is_translated_or_dropped():
    new, old = ([form.format(n) for n in range(1, 7)] for form in ("New01G00000{}", "Old01g0000{}0"))
    found = joined(
        terms=source("annotations", {"gene": new, "term": "1.1"}),
        models=source("aliases", {"gene": new[:4], "alias": old[:4]}),
        groups=source("homologs", {"group": "OG1", "gene": [*(f"{name}.1.1" for name in old), new[5]]}),
    )
    assert found.genes["gene"].tolist() == new
    assert found.tables["groups"].rows["gene"].tolist() == [*new[:4], new[5]]


@pytest.mark.parametrize("order", [1, -1])
def test_a_table_of_transcripts_and_genes_joins_isoforms(order):
    transcripts = [f"ENST0000000000{n}" for n in (1, 2, 3)]
    genes = [f"ENSG0000000000{n}" for n in (7, 7, 8)]
    terms = source("annotations", {"gene": transcripts, "term": "1"})
    assert "each counts as a gene" in joined(terms=terms).report["terms"]["notes"][0]
    columns = dict([("transcript_id", transcripts), ("gene_id", genes)][::order])
    assert joined(terms=terms, table=source("aliases", columns)).genes["gene"].tolist() == genes[1:]


@pytest.mark.parametrize("species", [{}, {"pattern": r"LOC_\d{4}"}])
def test_a_gff_translates_proteins_old_tags_and_symbols(tmp_path, species):
    (tmp_path / "genes.gff3").write_text("##gff-version 3\n" + GFF)
    found = joined(
        {"mine": species},
        terms=source("annotations", {"gene": ["XP_0000011.1", "xp_0000012.1", "XP_0000021.1"], "term": "1"}),
        old=source("network", {"source": ["OLD_901"], "target": ["OLD_903"]}),
        named=source("network", {"source": ["sym2"], "target": ["sym3"]}),
        places={"kind": "positions", "path": tmp_path / "genes.gff3"},
    )
    assert found.genes["gene"].tolist() == ["LOC_0001", "LOC_0002", "LOC_0003"]
    assert found.tables["terms"].rows["gene"].tolist() == ["LOC_0001", "LOC_0002"]
    assert found.tables["old"].rows.iloc[0].tolist()[:2] == ["LOC_0001", "LOC_0003"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"sources": {"a": source("annotations", {"gene": [A], "term": "GO:0000001"}, aspect="P")}},
            "aspect",
        ),
        ({"sources": {"a": source("homologs", {"gene": [A], "homolog": [B]}, best_hits=3)}}, "best_hits"),
        ({"chromosome_window": 3}, "chromosome_window has no effect"),
    ],
)
def test_check_refuses_what_can_have_no_effect(change, message):
    with pytest.raises(GeneloomError, match=message):
        Study({"species": {"mine": {"pattern": r"AT\dG\d{5}"}}} | change).check()


def test_the_exports_have_negations_positions_and_the_names_of_homologs(tmp_path, shared_server):
    sources = {
        "go": source("annotations", {"gene": ["m1", "m2"], "term": "GO:0000001", "qualifier": ["", "NOT"]}),
        "places": source("positions", {"gene": ["m1"], "chromosome": "2", "start": 5, "end": 90}),
        "pairs": source("homologs", {"gene": ["m1", "m2"], "homolog": [A, A]}),
        "names": source("aliases", {"gene": [A], "symbol": "NAC1", "description": "a TF"}, species="cress"),
    }
    mine = {"pattern": r"m\d", "position": r"(?P<chromosome>m)(?P<position>\d)"}
    content = {"target": "mine", "species": {"mine": mine, "cress": {}}, "sources": sources}
    Study(content, out=tmp_path).layers()

    def exported(name, *columns):
        return read_table(tmp_path, name)[list(columns)].to_numpy().tolist()

    assert exported("annotations", "gene") == [["m1"]]
    assert exported("negations", "gene", "term", "source") == [["m2", "GO:0000001", "go"]]
    assert exported("genes", "chromosome", "start") == [["2", 5], ["m", 2]]
    assert read_table(tmp_path, "genes")["end"].isna().tolist() == [False, True]
    assert exported("homologs", "species", "symbol", "description") == [["cress", "NAC1", "a TF"]] * 2

    through_not = "(:Gene)-[:NOT_ANNOTATED_WITH]->(:Term)<-[:NOT_ANNOTATED_WITH]-(:Gene)"
    with pytest.raises(GeneloomError, match="its own answer"):
        Study(content | {"layers": {"no": {"path": through_not}}}).check()
