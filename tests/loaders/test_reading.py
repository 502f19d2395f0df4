"""What all readers share: the parser, typed files, the settings, refusals that settle, and the account."""

import csv
import io
import re
import tomllib

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.cli import main
from geneloom.errors import InputError
from geneloom.loaders.formats.recognise import recognise
from geneloom.loaders.read import inspect_file
from geneloom.loaders.tables.delimited import text_grids

A, B, C = "AT1G01010", "AT1G01020", "AT1G01030"
X, Y = "GO:0006281", "GO:0006412"
CELL = st.text("ab\"',; ", max_size=6).map(str.strip)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_the_parser_reads_what_python_s_csv_module_writes(cells, quoting):
    rows = [["gene", *pair, "end"] for pair in cells]
    for delimiter in ",\t":
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(rows)
        [grid] = text_grids("table.csv", iter([text.getvalue()]), 0)
        assert grid.head() == rows


def test_a_line_s_number_counts_the_breaks_inside_cells(rows):
    with pytest.raises(InputError, match="line 4, column weight"):
        rows("network", f'gene1,gene2,note,weight\n{A},{B},"two\nlines",1\n{B},{C},x,high')


def saved(tmp_path, *rows, merge=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if merge:
        book.active.merge_cells(merge)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_a_workbook_keeps_its_types(tmp_path):
    path = saved(tmp_path, ["gene1", "gene2", "weight"], [7157, 4193, 1.593], [672, 580, 12])
    assert inspect_file(path, "network").rows.iloc[:, [0, 1, 3]].to_numpy().tolist() == [
        ["7157", "4193", 1.593],
        ["672", "580", 12],
    ]
    assert inspect_file(saved(tmp_path, ["gene", "bin"], [A, "26.20"], [B, 35]), "annotations").rows[
        "term"
    ].tolist() == ["26.20", "35"]
    with pytest.raises(InputError, match="decimal numbers"):
        inspect_file(saved(tmp_path, ["gene", "bin"], [A, 26.2]), "annotations")


def test_a_supplementary_sheet_with_a_title_merged_cells_and_a_footnote(tmp_path):
    rows = [
        ["Table S3. Annotated genes"],
        [],
        [None, "Gene ID", "GO"],
        [None, A, X],
        [None, None, Y],
        [None, B, Y],
        ["* a note"],
    ]
    table = inspect_file(saved(tmp_path, *rows, merge="B4:B5"), "annotations")
    assert table.rows.to_numpy().tolist() == [[A, X], [A, Y], [B, Y]]
    assert "starts on line 3" in table.notes[0]


def test_parquet_keeps_its_types_lists_and_index(tmp_path):
    path = tmp_path / "table.parquet"
    pd.DataFrame({"go": [[X, Y], [], None]}, pd.Index([A, B, C], name="gene")).to_parquet(path)
    assert inspect_file(path, "annotations").rows.to_numpy().tolist() == [[A, X], [A, Y]]
    pd.DataFrame({"gene": [A, B], "pmid": [12820902, np.nan]}).to_parquet(path)
    assert inspect_file(path, "citations").rows.to_numpy().tolist() == [[A, "12820902"]]
    pd.DataFrame(
        {"a": [A, B], "b": [B, C], "weight": [0.1 + 0.2, 2], "directed": [True, False]}, [7, 3]
    ).to_parquet(path)
    assert inspect_file(path, "network").rows.iloc[:, 3:].to_numpy().tolist() == [
        [0.1 + 0.2, True],
        [2, False],
    ]


@pytest.mark.parametrize(
    ("kind", "content", "counts"),
    [
        ("annotations", f"gene→GO→KEGG\n{A}→{X}→ko:K00001\n{B}→{Y}→ko:K00002", [2]),
        ("annotations", f"repair→{A}→{B}→{C}\nstress→{B}→{C}", [5, 2]),
        ("network", "dl→cact\nCG1234→CG5678\nCG2345→CG5678", [2, 3, 2]),
        ("network", f"gene1→gene2→PCC→SCC\n{A}→{B}→0.9→0.8", [1, 1]),
        (
            "homologs",
            f"ath→sly→stu\n{A}→Solyc01g005000→Sotub01g000010\n{B}→Solyc01g005010→Sotub01g000020",
            [2],
        ),
        ("positions", f"at1→{A}→101→900\nat1→{B}→1001→1900", [2]),
        ("expression", f"gene,a_count,b_count,a_FPKM,b_FPKM\n{A},10,20,1.5,2.5", [1, 1]),
    ],
)
def test_each_line_that_a_refusal_prints_settles_it(rows, kind, content, counts):
    with pytest.raises(InputError) as refusal:
        rows(kind, content)
    lines = re.findall(r"(?m)^    (\w+ = .*)", str(refusal.value))
    assert [len(rows(kind, content, **tomllib.loads(line))) for line in lines] == counts


def test_header_and_skip_overrule_the_reader(rows):
    content = f"made today,by us\ngene1,gene2\n{A},{B}"
    assert len(rows("network", content)) == 1
    assert len(rows("network", content, skip=1, header=False)) == 2
    assert len(rows("network", f"{A},{B}\n{B},{C}", header=True)) == 1


@pytest.mark.parametrize(
    ("kind", "content", "options", "cause"),
    [
        ("network", f"{A}→{B}", {"sheet": "edges"}, "no workbook"),
        ("network", f"{A}→{B}", {"taxon": 3702}, "`taxon` has no effect"),
        ("network", f"{A}→{B}", {"format": "biogird"}, "Did you mean biogrid"),
        ("annotations", f'{{"{A}": ["{X}"]}}', {"header": True}, "`header` has no effect"),
        (
            "annotations",
            f"{X}→{A}→{B}",
            {"format": "gmt", "fields": {"evidence": 2}},
            "fields.evidence has no effect",
        ),
        ("annotations", f"{A}→{X}", {"format": "gaf"}, "15 cells of a GAF row"),
        ("annotations", f"{A}→{X}", {"evidence": ["IDA"]}, "no evidence codes"),
        ("expression", f"gene→a\n{A}→1", {"exclude_samples": ["b"]}, "no sample b"),
    ],
)
def test_a_setting_that_cannot_take_effect_is_refused(rows, kind, content, options, cause):
    with pytest.raises(InputError, match=cause):
        rows(kind, content, **options)


def test_inspect_names_the_format_and_accounts_for_every_column(write):
    path = write("net.txt", f"{A}→{B}→binding→0.5→12345678\n{B}→{C}→binding→0.1→12345679")
    result = CliRunner().invoke(
        main, ["inspect", str(path), "--kind", "network", "--format", "table", "--set", "min_weight = 0.2"]
    )
    assert result.stdout.splitlines()[1:] == [f"{A}\t{B}\tbinding\t0.5\tFalse"]
    for fact in ("Format: table.", "target = column 2", "weight = column 4", "Unused columns: column 5."):
        assert fact in result.stderr


def test_inspect_words_a_mistaken_setting(write):
    result = CliRunner().invoke(
        main, ["inspect", str(write("net.txt", f"{A}→{B}")), "--kind", "network", "--set", "wieght = 1"]
    )
    assert (result.exit_code, "wieght" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("##gff-version 3\nChr1→x→gene→1→90→.→+→.→ID=g1", ("gff", "positions")),
        ("protein1 protein2 combined_score\n1.a 1.b 900", ("string", "network")),
        ("format-version: 1.2\n", ("obo", "ontology")),
        (f"gene,pmid\n{A},12820902", ("table", "citations")),
        (f"gene,a,b,c\n{A},1,2,3", ("table", "expression")),
        ("Some notes on these files.\nRead them first.", None),
        (b"\x00\xff\x10", None),
        (b"\x1f\x8b\x08 cut short", None),
    ],
)
def test_recognition_never_raises(write, content, expected):
    assert recognise(write("file", content)) == expected
