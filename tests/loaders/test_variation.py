"""Files as people save them give the clean file's result; broken ones give the cause."""

import bz2
import gzip
import io
import lzma
import re
import zipfile

import openpyxl
import pytest
from click.testing import CliRunner

from geneloom.cli import main
from geneloom.errors import InputError
from geneloom.loaders.read import inspect_file
from geneloom.loaders.tables import text

GENES = ["AT1G01010", "AT1G01020", "AT2G01030", "AT3G01040"]
TABLES = {
    "annotations": (["gene", "term"], [["26.2"], ["26.20"], ["1.1.3"], ["35"]]),
    "network": (["gene1", "gene2", "weight"], [["AT4G00010", weight] for weight in (0.5, 1.25, 2, 0.125)]),
    "expression": (["gene", "a", "b"], [[1.5, 2], [0.25, 3.75], [4, 5.5], [6.125, 7]]),
    "homologs": (["gene", "homolog"], [[f"Sotub01g00{number}000"] for number in range(4)]),
    "citations": (["gene", "pmid"], [[12820902], [9873452], [15010618], [12820902]]),
    "positions": (
        ["gene", "chromosome", "start", "end"],
        [["Chr1", at, at + 50] for at in (1, 90, 400, 2000)],
    ),
    "aliases": (["gene", "symbol"], [["NAC001"], ["ARV1"], ["NGA3"], ["DCL1"]]),
    "domains": (["gene", "domain"], [["PF02365"], ["PF04161"], ["PF02362"], ["PF00271"]]),
}


def spell(table, delimiter="\t", end="\n", cell=str):
    return "".join(delimiter.join(map(cell, row)) + end for row in table).encode()


def workbook(table):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("data")
    for row in table:
        sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def zipped(content, names=("table.tsv", "__MACOSX/._table.tsv")):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return saved.getvalue()


VARIATIONS = {
    "comma": lambda table: spell(table, ","),
    "quoted": lambda table: spell(table, ",", cell=lambda cell: f'"{cell}"'),
    "byte-order mark": lambda table: b"\xef\xbb\xbf" + spell(table),
    "utf-16": lambda table: spell(table).decode().encode("utf-16"),
    "windows": lambda table: spell(table, end="\r\n"),
    "old mac": lambda table: spell(table, end="\r"),
    "decimal commas": lambda table: spell(
        table, ";", cell=lambda cell: str(cell).replace(".", ",") if isinstance(cell, float) else str(cell)
    ),
    "header case": lambda table: spell(
        [[f" {name.upper() if name[1:] else name} " for name in table[0]], *table[1:]]
    ),
    "commented header": lambda table: b"# made today\n#" + spell(table),
    "empty rows": lambda table: spell([[], *table[:2], [""] * len(table[0]), [], *table[2:], []], ","),
    "title": lambda table: spell(
        [["Table S1, genes of interest"], ["Exported", "2024-03-01"], [], *table], ","
    ),
    "trailing tabs": lambda table: spell(table, end="\t\t\n"),
    "row numbers": lambda table: spell([[at or "", *row] for at, row in enumerate(table)], ","),
    "totals": lambda table: spell([*table, ["Total", 12]]),
    "gzip": lambda table: gzip.compress(spell(table)),
    "bzip2": lambda table: bz2.compress(spell(table)),
    "xz": lambda table: lzma.compress(spell(table)),
    "zip": lambda table: zipped(spell(table)),
    "xlsx": workbook,
}


@pytest.mark.parametrize("kind", TABLES)
def test_ordinary_variations_give_the_clean_result(write, kind):
    header, cells = TABLES[kind]
    table = [header, *([gene, *row] for gene, row in zip(GENES, cells, strict=True))]
    clean = inspect_file(write("clean", spell(table)), kind).rows
    assert clean.iloc[:, 0].tolist() == GENES
    for name, vary in VARIATIONS.items():
        assert inspect_file(write("varied", vary(table)), kind).rows.equals(clean), name


EDGES = spell([[f"g{at}", f"g{at * 7 + 1}", at + 1] for at in range(2000)])


def test_blocks_of_a_long_file_join_up(write, monkeypatch):
    whole = inspect_file(write("edges", EDGES), "network", channel="3").rows
    monkeypatch.setattr(text, "BLOCK", 5000)
    assert inspect_file(write("edges", EDGES.replace(b"\n", b"\r\n")), "network", channel="3").rows.equals(
        whole
    )
    with pytest.raises(InputError, match=r"line 2001.*negative"):
        inspect_file(write("edges", EDGES + b"a\tb\t-1"), "network", channel="3")


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("network", "<!DOCTYPE html>\n<html><body>404</body></html>", "web page"),
        ("network", b"", "empty"),
        ("network", "gene1→gene2\n", "no rows"),
        ("network", gzip.compress(EDGES)[:-200], "truncated"),
        ("network", zipped(EDGES)[:-200], "truncated"),
        ("network", zipped(EDGES, ["a", "b"]), "holds 2 files"),
        ("network", "a→b→é".replace("→", "\t").encode("cp1252"), "not UTF-8"),
        ("network", "a→b→0.5\nb→c→-0.5", "line 2.*negative"),
        ("network", "a→b→0.5\nb→c→inf", "line 2.*infinite"),
        ("network", "a→b→0.5\nb→c→0.1\nc→d→high", "line 3.*not a number"),
        ("network", 'a,"b\nb,c', "quote"),
        ("network", "gene→x→y\na→0.5→1.5", "no second column of genes"),
        ("expression", "gene→a→a\ng1→1→2", "duplicate samples: a"),
        ("expression", "gene→a→b\ng1→1→2\ng2→3", "line 3.*truncated"),
        ("expression", "gene,a,b\ng1,1,5,2,5\ng2,3,4", "line 2.*more cells"),
        ("expression", "gene→a→b\ng1→1,234→2", "decimals or thousands"),
        ("expression", "gene;a;b\ng1;1.234;2", "decimals or thousands"),
        ("expression", "gene→a→b\ng1→-inf→2", "g1 is infinite in sample a"),
        ("expression", "#1.2\n3→1\nName→Description→a\ng1→x→1", "declares 3 genes"),
        ("expression", "N_unmapped→5→5→5\ng1→1.593→0→1.590", "not a whole number"),
        ("expression", b"PAR1 and no more", "truncated"),
        ("expression", b"\x89HDF\r\n\x1a\n and no more", "truncated"),
        ("annotations", "gene,term\ng1,2024-01-26", "term codes into dates"),
        ("annotations", '{"g1": ["a"', "not valid JSON"),
        ("annotations", '{"a":' * 100_000, "nested too deeply"),
        ("annotations", "g1→" + "1." * 200 + "1", "over 100 levels"),
        ("annotations", "!gaf-version: 2.2\nUniProtKB→P1→A→→GO:0000001", "line 2.*15"),
        ("ontology", "id→parent\n" + "".join(f"T:{at}→T:{at + 1}\n" for at in range(200)), "over 100 levels"),
        ("citations", "gene→doi\ng1→10.1/x", "no column for the article"),
        ("citations", 'gene,pmid\ng1,"12,820,902"', "formatted as quantities"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_broken_file_is_named_with_the_cause(write, kind, content, cause):
    path = write("broken.txt", content)
    with pytest.raises(InputError, match=f"(?s){re.escape(str(path))}.*{cause}"):
        inspect_file(path, kind)


@pytest.mark.parametrize(
    ("limit", "content"), [("MAX_LINE", b"a" * 5000), ("MAX_TEXT", EDGES)], ids=["line", "file"]
)
def test_size_limits(write, monkeypatch, limit, content):
    monkeypatch.setattr(text, "BLOCK", 500)
    monkeypatch.setattr(text, limit, 1000)
    with pytest.raises(InputError, match="the limit"):
        inspect_file(write("huge.gz", gzip.compress(content)), "annotations")


def test_inspect_prints_safe_tsv_and_reports_dates(write):
    path = write("a.csv", "gene,term\nTP53,26.20\n2-Sep,26.2\n=cmd(),26.2\n")
    result = CliRunner().invoke(main, ["inspect", str(path), "--kind", "annotations"])
    assert result.stdout == "gene\tterm\n'=cmd()\t26.2\nTP53\t26.20\n"
    assert "into dates or numbers (2-Sep)" in result.stderr


def test_inspect_names_a_missing_file(tmp_path):
    result = CliRunner().invoke(main, ["inspect", str(tmp_path / "none.tsv"), "--kind", "network"])
    assert result.exit_code == 1
    assert "none.tsv cannot be opened" in result.stderr
