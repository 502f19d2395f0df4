"""Expression: formats, orientation, samples and scale."""

import gzip

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from geneloom.errors import InputError
from geneloom.loaders.expression import read_matrix, stream_matrix, write_matrix
from geneloom.loaders.read import inspect_file
from geneloom.loaders.tables import matrix_binary
from geneloom.loaders.tables.matrix import Matrix

VALUES = np.array([[1.5, np.nan, 3], [4, 5.25, -6], [7, 8, 9], [0.1, 11, 12], [13, 14, 15]], np.float32)
SAMPLES, GENES = ["a", "b, c", "d", "e", "f"], ["TP53", "EGFR", "MYC"]


@pytest.mark.parametrize("orientation", ["genes_in_rows", "samples_in_rows"])
@pytest.mark.parametrize("suffix", [".tsv", ".csv.gz", ".xlsx", ".parquet", ".gct", ".gctx", ".h5ad"])
def test_what_is_written_is_read_back_whole_and_in_blocks(tmp_path, suffix, orientation):
    path = tmp_path / f"matrix{suffix}"
    write_matrix(path, Matrix(VALUES, SAMPLES, GENES, orientation))
    matrix = read_matrix(path)
    assert (matrix.samples, matrix.genes) == (SAMPLES, GENES)
    fixed = {".gct": "genes_in_rows", ".gctx": "genes_in_rows", ".h5ad": "samples_in_rows"}
    assert matrix.orientation == fixed.get(suffix, orientation)
    np.testing.assert_array_equal(matrix.values.astype(np.float32), VALUES)
    blocks = list(stream_matrix(path, block=2))
    assert [block.samples for block in blocks] == [SAMPLES[:2], SAMPLES[2:4], SAMPLES[4:]]
    np.testing.assert_array_equal(np.vstack([block.values for block in blocks]), matrix.values)


def test_a_row_group_larger_than_the_window_is_read_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(matrix_binary, "WINDOW", 6)
    write_matrix(tmp_path / "m.parquet", Matrix(VALUES, SAMPLES, GENES, "samples_in_rows"))
    blocks = list(stream_matrix(tmp_path / "m.parquet", block=1))
    assert [block.samples[0] for block in blocks] == SAMPLES
    np.testing.assert_array_equal(np.vstack([block.values for block in blocks]), VALUES)


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.parquet"):
        write_matrix(tmp_path / "matrix.doc", Matrix(VALUES, SAMPLES, GENES))


def test_sparse_and_compressed_h5ad(tmp_path, write):
    counts = np.array([[0, 3], [70, 0]])
    labels = [pd.DataFrame(index=pd.Index(ids, dtype=object)) for ids in (["c1", "c2"], GENES[:2])]
    anndata.AnnData(sparse.csc_matrix(counts), *labels).write_h5ad(tmp_path / "cells.h5ad")
    packed = write("cells.h5ad.gz", gzip.compress((tmp_path / "cells.h5ad").read_bytes()))
    np.testing.assert_array_equal(read_matrix(packed).values, counts)


def test_r_leaves_the_row_names_without_a_heading(write):
    matrix = read_matrix(write("r.txt", '"a" "b"\n"TP53" 1 2\n"MYC" 3 NA'))
    assert (matrix.samples, matrix.genes) == (["a", "b"], ["TP53", "MYC"])
    np.testing.assert_array_equal(matrix.values, [[1, 3], [2, np.nan]])


def test_known_genes_or_loci_settle_the_orientation(write):
    path = write("m.csv", ",TP53,EGFR\nx,1,2\ny,3,4\nz,5,6")
    assert read_matrix(path, genes=["tp53"]).samples == ["x", "y", "z"]
    assert read_matrix(path, genes=["x"]).samples == ["TP53", "EGFR"]
    assert read_matrix(write("m.csv", "id,AT1G01010,AT1G01020\nx,1,2\ny,3,4\nz,5,6")).samples == [
        "x",
        "y",
        "z",
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("leaf.htseq.counts", "g1→10\ng2→900\n__no_feature→77\n__ambiguous→3"),
        ("leaf_ReadsPerGene.out.tab", "N_unmapped→5→5→5\nN_noFeature→9→999→9\ng1→11→1→10\ng2→905→5→900"),
        ("leaf_ReadsPerGene.out.tab", "N_unmapped→5→5→5\ng1→10→4→6\ng2→900→460→440"),
        ("leaf/quant.sf", "Name→Length→EffectiveLength→TPM→NumReads\ng1→99→80→10→3\ng2→99→80→900→270"),
        (
            "counts.txt",
            "# Program:featureCounts v2\nGeneid→Chr→Start→End→Strand→Length→out/leaf.sorted.bam\n"
            "g1→1→5→90→+→86→10\ng2→1;1→200;400→300;500→-;-→202→900",
        ),
    ],
    ids=["htseq", "star reverse", "star unstranded", "salmon", "featurecounts"],
)
def test_count_formats_agree(write, name, content):
    matrix = read_matrix(write(name, content))
    assert (matrix.samples, matrix.genes, matrix.values.tolist()) == (["leaf"], ["g1", "g2"], [[10, 900]])


@pytest.mark.parametrize(
    ("names", "conditions", "hours"),
    [
        ("Salt_0.5h Salt_12h Mock_3h", ["Salt", "Salt", "Mock"], [0.5, 12, 3]),
        ("wt_30min_rep1 wt_30min_rep2 wt_2d_1", ["wt"] * 3, [0.5, 0.5, 48]),
        ("1dpi_mock_a 3dpi_mock_b 1dpi_PVY_a", ["mock", "mock", "PVY"], [24, 72, 24]),
        ("T0 T2 T10", [""] * 3, [0, 2, 10]),
        ("X0h X2h X10h", [""] * 3, [0, 2, 10]),
        ("leaf_1 leaf_2 root_1", [""] * 3, [np.nan] * 3),
    ],
)
def test_condition_and_time_from_names(write, names, conditions, hours):
    samples = inspect_file(write("m.txt", f"gene {names}\ng1 1 2 3"), "expression").samples
    assert samples["condition"].tolist() == conditions
    np.testing.assert_array_equal(samples["time"], hours)


def test_a_pattern_reads_other_names(write):
    path = write("m.txt", "gene RywalPVY3 NahGmock11\ng1 1 2")
    pattern = r"(?P<series>Rywal|NahG)(?P<condition>\D+)(?P<time>\d+)"
    samples = inspect_file(path, "expression", columns=pattern).samples
    assert samples.iloc[:, 1:].to_numpy().tolist() == [["PVY", "Rywal", 3], ["mock", "NahG", 11]]
    with pytest.raises(InputError, match="NahGmock11 does not fit"):
        inspect_file(path, "expression", columns=r"Rywal(?P<condition>\D+)")


def test_count_files_with_sheets_become_log_cpm(write, join):
    for sample, first in (("s1", 100), ("s2", 300), ("s3", 1)):
        write(
            f"counts/{sample}.txt", f"AT1G01010.1→{first}\nAT1G01010.2→100\nAT1G01020→0\nspike→{900 - first}"
        )
    write("one.csv", "Run,Treatment,Time (min)\ns2,salt,90")
    write("two.csv", "Treatment,id,Time (min)\nmock,S1,30\nmock,s9,60")
    source = {"kind": "expression", "path": "counts/*.txt", "samples": ["one.csv", "two.csv"]}
    table = join({"a": r"AT\dG\d{5}"}, counts=source).tables["counts"]
    assert table.rows["gene"].tolist() == ["AT1G01010"]
    np.testing.assert_allclose(table.rows[["s1", "s2"]].iloc[0], np.log2([1 + 2e5, 1 + 4e5]))
    assert table.samples[["sample", "condition", "time"]].to_numpy().tolist() == [
        ["s1", "mock", 0.5],
        ["s2", "salt", 1.5],
    ]
    assert "Left out, as no sample sheet lists them: s3." in table.notes


def test_probes_collapse_to_the_strongest_and_shared_ones_are_dropped(write, join):
    write(
        "series.txt",
        """
        !Series_title→"Two times"
        !Sample_title→"early"→"late"
        !Sample_characteristics_ch1→"time: 1 dpi"→"time: 3 dpi"
        !series_matrix_table_begin
        "ID_REF"→"GSM1"→"GSM2"
        "p1_at"→3.5→1
        "p2_at"→255→127
        "p3_at"→999.5→999
        !series_matrix_table_end
        """,
    )
    write("probes.csv", "p1_at,AT1G01010\np2_at,AT1G01010\np3_at,AT1G01010 /// AT1G01020")
    joined = join(
        {"a": r"AT\dG\d{5}"},
        geo={"kind": "expression", "path": "series.txt"},
        probes={"kind": "aliases", "path": "probes.csv"},
    )
    assert joined.tables["geo"].rows.to_numpy().tolist() == [["AT1G01010", 8, 7]]
    assert joined.tables["geo"].samples["time"].tolist() == [24, 72]
    assert ["geo", "p3_at", "an alias of several genes"] in joined.unmatched.to_numpy().tolist()
