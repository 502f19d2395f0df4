"""Expression as other programs and people lay it out: each is read right, or refused with its cause."""

import anndata
import numpy as np
import pandas as pd
import pytest

from geneloom.errors import InputError
from geneloom.loaders.expression import read_matrix, write_matrix
from geneloom.loaders.read import inspect_file
from geneloom.loaders.samples import suggest_settings
from geneloom.loaders.tables.matrix import Matrix

A, B = "AT1G01010", "AT1G01020"
TWO = [[10, 900], [20, 700]]

READ = {
    "r with accessions": (f"SRR1000001→SRR1000002\n{A}→10→20\n{B}→900→700", ["SRR1000001", "SRR1000002"]),
    "times as headings": (f"gene→0→24\n{A}→10→20\n{B}→900→700", ["0", "24"]),
    "times without a corner": (f",0,24\n{A},10,20\n{B},900,700", ["0", "24"]),
    "samples named like statistics": (f"gene,stat,SD\n{A},10,20\n{B},900,700", ["stat", "SD"]),
    "summaries": (f"gene,a,b,Mean,SD,Total\n{A},10,20,15,7.1,30\n{B},900,700,800,141.4,1600", ["a", "b"]),
    "numbered rows": (
        f"No.,Gene ID,Length,a,b,Description\n1,{A},1200,10,20,a kinase\n2,{B},800,900,700,a lipase",
        ["a", "b"],
    ),
    "filtered frame": (f",gene,a,b\n3,{A},10,20\n17,{B},900,700", ["a", "b"]),
    "genes last": (f"a,b,gene\n10,20,{A}\n900,700,{B}", ["a", "b"]),
    "groups above": (f"→Control→\nGene→a→b\n{A}→10→20\n{B}→900→700", ["a", "b"]),
    "spacers": (f"→wt→a→b\n{A}→→10→20\n{B}→→900→700", ["a", "b"]),
    "cluster 3.0": (f"ORF→NAME→GWEIGHT→a→b\nEWEIGHT→→→1→1\n{A}→NAC→1→10→20\n{B}→ARV→1→900→700", ["a", "b"]),
    "detection p-values": (
        f"ID_REF→a→Detection Pval→b→Detection Pval\n{A}→10→0.5→20→0.5\n{B}→900→0.01→700→0.01",
        ["a", "b"],
    ),
    "expression atlas": (
        f"# Expression Atlas\n# Query: all\nGene ID→Gene Name→leaf→root\n{A}→NAC001→10→20\n{B}→→900→700",
        ["leaf", "root"],
    ),
    "samples in rows": (f"sample,tissue,time,{A},{B}\na,leaf,1,10,900\nb,root,2,20,700", ["a", "b"]),
    "bam files of one name": (
        f"# Program:featureCounts\nGeneid→Chr→Start→End→Strand→Length→x/s1/hits.bam→x/s2/hits.bam\n"
        f"{A}→1→1→9→+→9→10→20\n{B}→1→1→9→+→9→900→700",
        ["s1", "s2"],
    ),
    "properties": (
        f"gene,tx_len,pct_gc,MW [kDa],tax_id,a,b\n{A},1200,41,44,3702,10,20\n{B},800,39,29,3702,900,700",
        ["a", "b"],
    ),
    "a row of times": (f"gene,a,b\nTime (h),0,6\n{A},10,20\n{B},900,700", ["a", "b"]),
    "guard cells": (f"gene,GC,MC\n{A},10,20\n{B},900,700", ["GC", "MC"]),
    "protected labels": (f"gene,'=a,'-Fe_1\n{A},10,20\n{B},900,700", ["=a", "-Fe_1"]),
}


@pytest.mark.parametrize("layout", READ)
def test_layouts_give_the_same_matrix(write, layout):
    content, samples = READ[layout]
    matrix = read_matrix(write("matrix.txt", content))
    assert (matrix.samples, matrix.genes, matrix.values.tolist()) == (samples, [A, B], TWO)


@pytest.mark.parametrize(
    "statistics",
    ["baseMean,log2FoldChange,lfcSE,stat,padj", "logFC,AveExpr,t,adj.P.Val,B", "logFC,logCPM,F,PValue,FDR"],
)
def test_the_statistics_of_a_test_are_no_samples(write, statistics):
    table = inspect_file(
        write("de.csv", f"gene,a,b,leaf_drought,{statistics}\n{A},0,10,900" + ",0.5" * 5), "expression"
    )
    assert list(table.rows) == ["gene", "a", "b", "leaf_drought"]
    assert table.unused == tuple(statistics.split(","))


REFUSED = {
    "deseq2": (
        f'"","baseMean","log2FoldChange","lfcSE","stat","pvalue","padj"\n"{A}",100.5,0.5,0.2,3.1,0.01,0.1',
        "no samples",
    ),
    "edger": (f"logFC→logCPM→F→PValue→FDR\n{A}→1.5→3.5→20.5→0.01→0.02", "no samples"),
    "seurat markers": (f",p_val,avg_log2FC,pct.1,pct.2,p_val_adj\n{A},1e-9,1.5,0.9,0.1,1e-5", "no samples"),
    "sleuth": (f"target_id,pval,qval,b,se_b,mean_obs,var_obs\n{A},0.01,0.02,1.5,0.2,5.5,0.5", "no samples"),
    "counts and fpkm": (
        f"gene,a_count,b_count,a_FPKM,b_FPKM\n{A},10,20,1.5,2.5",
        r'counts = \["a_count", "b_count"\]',
    ),
    "gc content": (f"gene,GC,a,b\n{A},0.41,10,20\n{B},0.45,900,700", "GC may describe the genes"),
    "cuffdiff": (
        f"tracking_id,a_FPKM,a_conf_lo,a_conf_hi,b_FPKM,b_conf_lo,b_conf_hi\n{A},2,1,3,5,4,6",
        r'as in:\n +fields = { counts = \["a_FPKM", "b_FPKM"\]',
    ),
    "long": (f"gene,tissue,value\n{A},leaf,10\n{A},root,20\n{B},leaf,900\n{B},root,700", "Pivot"),
    "long with replicates": (
        f"gene,tissue,plant,tpm\n{A},leaf,1,10\n{A},leaf,2,20\n{B},leaf,1,900\n{B},leaf,2,700",
        "Pivot",
    ),
    "tximport": (f"gene,abundance.a,counts.a,length.a\n{A},1.5,10,900", "different sorts"),
    "correlations": (f",{A},{B}\n{A},1,0.5\n{B},0.5,1", "same IDs for rows and columns"),
    "thousands points": (f"gene→a→b\n{A}→1.200→20\n{B}→900→7", "decimals or thousands"),
    "thousands spaces": (f"gene→a→b\n{A}→1 200→20\n{B}→9 000→7", "not a number"),
    "no header": (f"{A}→10→20→30\n{B}→900→700→800", "no header"),
    "no genes": ("a,b,c\n1.5,2.5,3.5\n4.5,5.5,6.5", "no column for the gene"),
    "units below": (f"gene,a,b\n,TPM,TPM\n{A},10,20\n{B},900,700", "not a number"),
    "matrix market": ("%%MatrixMarket matrix coordinate integer general\n2 2 1\n1 1 5", "Matrix Market"),
}


@pytest.mark.parametrize("layout", REFUSED)
def test_other_layouts_are_refused(write, layout):
    content, cause = REFUSED[layout]
    with pytest.raises(InputError, match=f"(?s){cause}"):
        read_matrix(write("matrix.txt", content))


@pytest.mark.parametrize(
    ("name", "content", "scale"),
    [
        (
            "leaf.genes.results",
            f"gene_id→transcript_id(s)→length→expected_count→TPM→FPKM\n{A}→t→9→3.5→10→7\n{B}→u→9→4.5→900→8",
            "linear",
        ),
        (
            "leaf/abundance.tsv",
            f"target_id→length→eff_length→est_counts→tpm\n{A}→9→8→3.5→10\n{B}→9→8→4.5→900",
            "linear",
        ),
        (
            "leaf.tab",
            f"Gene ID→Gene Name→Reference→Strand→Start→End→Coverage→FPKM→TPM\n{A}→-→1→+→1→9→2.5→7→10\n"
            f"{B}→-→1→+→1→9→2.5→8→900",
            "linear",
        ),
        (
            "leaf.fpkm_tracking",
            f"tracking_id→gene_id→locus→coverage→FPKM→FPKM_conf_lo→FPKM_conf_hi\n"
            f"{A}→{A}→1:1-9→2.5→10→8→12\n{B}→{B}→1:1-9→2.5→900→800→990",
            "linear",
        ),
        (
            "leaf.tsv",
            f"# gene-model: x\ngene_id→gene_name→unstranded→stranded_first→stranded_second→tpm_unstranded\n"
            f"N_unmapped→→5→5→5→\n{A}→x→10→5→5→1.5\n{B}→y→900→450→450→2.5",
            "counts",
        ),
    ],
    ids=["rsem", "kallisto", "stringtie", "cufflinks", "gdc"],
)
def test_one_sample_s_file_gives_one_column_and_its_scale(write, name, content, scale):
    table = inspect_file(write(name, content), "expression")
    assert (table.rows.drop(columns="gene").to_numpy().tolist(), table.scale) == ([[10], [900]], scale)


@pytest.mark.parametrize(
    ("name", "scale"),
    [("merged.gene_counts.tsv", "counts"), ("normalized_counts.tsv", None), ("gene_tpm.tsv", "linear")],
)
def test_a_file_s_name_may_give_the_scale(write, name, scale):
    assert inspect_file(write(name, f"gene→a→b\n{A}→100.5→1005\n{B}→201→2010"), "expression").scale == scale


def test_statistics_in_parquet_are_no_samples(tmp_path):
    frame = pd.DataFrame({"a": [10, 900], "b": [20, 700], "padj": [0.1, 0.2], "length": [5, 6]}, [A, B])
    frame.to_parquet(tmp_path / "m.parquet")
    assert read_matrix(tmp_path / "m.parquet").values.tolist() == TWO
    assert list(inspect_file(tmp_path / "m.parquet", "expression", fields={"counts": ["b"]}).rows) == [
        "gene",
        "b",
    ]


def test_a_recorded_time_that_is_none_does_not_stop_the_matrix(write, tmp_path):
    series = write(
        "series.txt",
        '!Series_title→"x"\n!Sample_characteristics_ch1→"time: control"→"time: 6 hours after infection"\n'
        '"ID_REF"→"GSM1"→"GSM2"\n"1_at"→5.5→6.5',
    )
    np.testing.assert_array_equal(inspect_file(series, "expression").samples["time"], [np.nan, 6])
    obs, var = pd.DataFrame({"time": [np.nan, 2.0]}, ["a", "b"]), pd.DataFrame(index=[A, B])
    anndata.AnnData(np.array(TWO, float), obs, var).write_h5ad(tmp_path / "m.h5ad")
    np.testing.assert_array_equal(
        inspect_file(tmp_path / "m.h5ad", "expression").samples["time"], [np.nan, 2]
    )


def test_times_without_a_unit_are_suggested_as_series(write):
    names = [
        "cln3-1",
        *(f"alpha{7 * at}" for at in range(5)),
        *(f"cdc15_{10 * at}" for at in (1, 3, 5, 7, 8)),
    ]
    path = write("m.txt", "→".join(["gene", *names]) + f"\n{A}" + "→1.5" * len(names))
    samples = inspect_file(path, "expression", **suggest_settings(names)).samples
    assert samples.groupby("series")["time"].agg(list).to_dict() == {
        "alpha": [0, 7, 14, 21, 28],
        "cdc15": [10, 30, 50, 70, 80],
    }
    assert suggest_settings([f"leaf_{at}" for at in range(1, 9)]) == {}


def test_a_treatment_keeps_its_sign_and_a_formula_is_made_text(tmp_path):
    samples = ["-Fe_1", "+N-P", "=cmd()", "-2+3+cmd|x!A0"]
    write_matrix(tmp_path / "m.csv", Matrix(np.ones((4, 2)), samples, [A, B]))
    assert list(pd.read_csv(tmp_path / "m.csv"))[1:] == ["-Fe_1", "+N-P", "'=cmd()", "'-2+3+cmd|x!A0"]
    assert read_matrix(tmp_path / "m.csv").samples == samples


def tissues(path, **columns):
    """Counts of 300 genes in three tissues, one of which has nothing in common with the others."""
    random = np.random.default_rng(0)
    level, other = random.lognormal(3, 2.5, (2, 300))
    counts = {"leaf": random.poisson(level), "root": random.poisson(level), "pollen": random.poisson(other)}
    more = {name: make(random, level) for name, make in columns.items()}
    pd.DataFrame(counts | more, [f"AT1G{10000 + at}" for at in range(300)]).to_csv(path / "matrix.csv")
    return path / "matrix.csv"


@pytest.mark.parametrize(
    "make", [lambda random, _: random.normal(42, 4, 300), lambda random, _: random.integers(300, 6000, 300)]
)
def test_a_property_of_the_genes_is_no_sample_under_any_heading(tmp_path, make):
    path = tissues(tmp_path, size=make)
    with pytest.raises(InputError, match=r'exclude_samples = \["size"\]'):
        inspect_file(path, "expression")
    kept = inspect_file(path, "expression", exclude_samples=["size"])
    assert list(kept.rows) == ["gene", "leaf", "root", "pollen"]
    assert "size" in inspect_file(path, "expression", fields={"counts": ["leaf", "size"]}).rows


def test_a_deep_or_a_failed_library_is_a_sample(tmp_path):
    path = tissues(
        tmp_path,
        deep=lambda random, level: random.poisson(level * 100) + 1,
        failed=lambda random, level: random.poisson(level / 1000),
    )
    assert read_matrix(path).samples == ["leaf", "root", "pollen", "deep", "failed"]


def test_a_sample_may_be_named_homolog(rows):
    assert rows("expression", f"gene,homolog,b\n{A},10,20\n{B},900,700") == [(A, 10, 20), (B, 900, 700)]


def test_cufflinks_names_a_sample_by_its_folder_and_has_no_value_where_it_gave_up(write):
    text = f"tracking_id→FPKM→FPKM_conf_lo→FPKM_status\n{A}→0→0→HIDATA\n{B}→0→0→OK"
    matrix = read_matrix(write("leaf/genes.fpkm_tracking", text))
    assert matrix.samples == ["leaf"]
    np.testing.assert_array_equal(matrix.values, [[np.nan, 0]])
