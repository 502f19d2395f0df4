"""Gene-term annotations: GAF, GMT, MapMan and Mercator mappings, JSON and plain tables."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.domains import is_interproscan
from geneloom.loaders.formats.gaf import is_gaf, iso_dates, read_gaf, select_evidence
from geneloom.loaders.identifiers.resolver import is_mangled
from geneloom.loaders.ontology import DOTTED, dotted_parents
from geneloom.loaders.spec import Annotations
from geneloom.loaders.table import MISSING, Table
from geneloom.loaders.tables.cells import GENE, Grid, read_grid, split_lists
from geneloom.loaders.tables.layout import outline
from geneloom.loaders.tables.text import is_json, read_text

_CODE = rf"{DOTTED}|[A-Za-z]+:[A-Za-z]*\d+"
_GO = r"GO:\d{7}"
_LABEL = rf"(?:{_CODE})(?:[ _].*|\s*[|;,].*)?|CPX-\d+|(?:[PFC]:)?{_GO}.*"
_TERM = (
    r"(go|term|bin|mapman|pathway|kegg)(term)?(id|code|accession)s?",
    r"(go|term|goterm|bin|mapman|pathway|annotation|function|class|label|category|complex)(e?s)?",
)


def read_annotations(path: Path, source: Annotations) -> Table:
    """Rows of gene and term as the file has them, with the terms' names and any hierarchy in their codes."""
    table = _read_json(path) if is_json(path) else _read_table(path, source)
    table = select_evidence(table.without(table.rows["term"].isin(MISSING), "no term"), source, path)
    return _split_labels(table, path)


def _read_table(path: Path, source: Annotations) -> Table:
    if ".gmt" in path.name.lower():
        return _read_gmt(read_grid(path, source, bare=True))
    grid = read_grid(path, source)
    if is_gaf(grid):
        return read_gaf(grid, source)
    if is_interproscan(grid) and not grid.chosen:
        return _read_interproscan(grid)
    if grid.find("bincode") is not None and grid.find("identifier") is not None:
        return _read_mapman(grid)
    if not (grid.header or grid.chosen) and _lists_sets(grid):
        return _read_gmt(grid)
    return _read_pairs(grid)


def _lists_sets(grid: Grid) -> bool:
    """Whether a table without a header has a term in front of a run of genes on each line."""
    ragged = grid.onward(1).index.value_counts()
    return grid.width > 3 and ragged.nunique() > 1 and ragged.max() > 2 and grid.share(1, _LABEL) < 0.5


def _read_gmt(grid: Grid) -> Table:
    labels, second, rest = grid.text(0), grid.text(1), grid.onward(2)
    outlines = {outline(gene) for gene in rest.iloc[:: len(rest) // 5000 + 1]} | {"A9", "A9A", "A9A9"}
    is_gene = second.map(outline).isin(outlines) & (second != labels) & ~second.isin([*MISSING, "na"])
    described = (len(rest) > 0 and is_gene[second != ""].mean() < 0.5) or bool((second == "").all())
    genes = rest if described else grid.onward(1)
    table = Table.of(gene=genes.array, term=labels.loc[genes.index].array)
    names = second.where(described & ~second.str.match(r"https?:|(?i:n/?a)$"), "")
    return replace(table, terms=pd.DataFrame({"term": labels, "name": names}))


def _read_mapman(grid: Grid) -> Table:
    def unquoted(role: str, heading: str) -> pd.Series:
        return grid.text(grid.column(role, heading)).str.strip("' ")

    codes, genes = unquoted("term", "bincode"), unquoted("gene", "identifier")
    listed = genes != ""
    table = Table.of(gene=genes[listed], term=codes[listed])
    if (types := grid.maybe("type", "type")) is not None:
        table = table.without(types[listed].str.strip("'").str.upper() == "M", "a metabolite")
    return replace(table, terms=pd.DataFrame({"term": codes, "name": unquoted("name", "name")}))


def _read_interproscan(grid: Grid) -> Table:
    terms = grid.text(13).str.findall(_GO).explode().fillna("").astype(str)
    if (terms == "").all():
        raise InputError(
            f"{grid.path} is InterProScan output without GO terms. Run InterProScan with --goterms, or use "
            'the file as kind = "domains".'
        )
    return Table.of(gene=grid.text(0).loc[terms.index].array, term=terms.array)


def _bare_go(cells: pd.Series) -> pd.Series:
    """GO codes without what Blast2GO puts before them, and Trinotate and InterProScan after.

    >>> _bare_go(pd.Series(["P:GO:0006281", "GO:0005524^molecular_function^ATP binding`GO:0006412"])).tolist()
    ['GO:0006281', 'GO:0005524|GO:0006412']
    """
    dressed = rf"(?:\b[PFC]:)?({_GO})(?:\^[^`]*|\([A-Za-z,]+\))?"
    return cells.str.replace(dressed, r"\1", regex=True).str.replace("`GO:", "|GO:")


def _read_pairs(grid: Grid) -> Table:
    coded = [column for column in range(min(grid.width, 50)) if _holds_codes(grid, column)]
    gene = grid.optional("gene", *GENE)
    others = [column for column in coded if column != gene]
    term = grid.column("term", *_TERM, default=others[0] if others else int(gene != 1))
    if "term" not in grid.chosen and others and term not in others and grid.share(term, _LABEL) < 0.5:
        term = others[0]
    gene = grid.column("gene", *GENE, default=int(term == 0))
    _refuse_other_kinds(grid, gene, term)

    cells = grid.onward(term) if not grid.header and term + 1 in coded else grid.text(term)
    # Names hold commas and semicolons, so those separate terms only where a code follows.
    marked = (
        _bare_go(cells)
        .astype(object)
        .str.replace(rf"[;,]\s*(?=(?:{DOTTED})(?:_|\s*[;,]|$))|[;, ]\s*(?=[A-Z]+:\w*\d)", "|", regex=True)
    )
    terms = split_lists(marked, r"\|" if term in coded else r"\||;")
    genes = grid.text(gene)
    if term < gene:
        # A table by term lists each term's genes in one cell.
        genes = split_lists(genes, "[,;]")
    rows = terms.rename("term").to_frame().join(genes.rename("gene"))
    if (evidence := grid.maybe("evidence", "(go)?(term)?evidence(code)?")) is not None:
        rows["evidence"] = evidence.loc[rows.index].array
    if (dates := grid.maybe("date", "date")) is not None:
        rows["date"] = iso_dates(dates, grid.path).loc[rows.index].array
    table = Table(rows.reset_index(drop=True), len(rows))
    if (qualifiers := grid.maybe("qualifier", "qualifier")) is not None:
        table = table.without(qualifiers.loc[rows.index].str.match("NOT"), "a NOT annotation")
    names = grid.maybe("name", "(go|term|goterm|bin|pathway)(name|description)")
    if names is None:
        return table
    return replace(table, terms=pd.DataFrame({"term": cells, "name": names}))


def _holds_codes(grid: Grid, column: int) -> bool:
    """Whether a column holds term codes; whole numbers alone may as well be gene IDs or years."""
    return grid.share(column, _LABEL) > 0.5 and grid.share(column, r"\d+") < 0.9


def _refuse_other_kinds(grid: Grid, gene: int, term: int) -> None:
    if gene == term:
        raise InputError(f"{grid.path}: one column was taken for both gene and term. Name both in `fields`.")
    if grid.width >= 9 and grid.share(3, r"\d+") == grid.share(4, r"\d+") == grid.share(6, r"[-+.?]") == 1:
        raise InputError(
            f'{grid.path} is a GFF or GTF file. Use it as kind = "positions"; "annotations" are the '
            "functions of genes, such as GO terms."
        )
    if grid.width > 2 and grid.share(term, "[01]") == 1 and grid.share(2, "[01]") == 1:
        raise InputError(
            f"{grid.path} is a matrix of zeros and ones. List one gene and one term on each row."
        )
    if grid.delimiter == ";" and grid.share(term, r"\d+,\d+") > 0.3:
        raise InputError(
            f"{grid.path}: a spreadsheet turned the term codes into decimal numbers, which makes 26.2 and "
            "26.20 one. Format the column as text, and export it again."
        )


def _read_json(path: Path) -> Table:
    try:
        # Numbers stay text, as the code 26.20 must.
        content = json.loads(read_text(path), parse_float=str, parse_int=str, object_pairs_hook=_merged)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid JSON, or is nested too deeply ({error}). Export it again."
        ) from error
    if isinstance(content, dict):
        lists = {key: value if isinstance(value, list) else [value] for key, value in content.items()}
        pairs = [(key, item or "") for key, items in lists.items() for item in items]
    else:
        records = content if isinstance(content, list) else [None]
        pairs = [
            (item.get("gene"), item.get("term")) if isinstance(item, dict) else (None, None)
            for item in records
        ]
    if not pairs or not all(isinstance(cell, str) for pair in pairs for cell in pair):
        raise InputError(f'{path} should map each gene to a list of terms: {{"gene": ["term", ...], ...}}.')
    keys, values = (pd.Series(cells).str.strip() for cells in zip(*pairs, strict=True))
    keyed_by_term = (
        keys.str.fullmatch(r"[A-Z]+:\d+.*|CPX-\d+|\d+\.[\d.]+").mean()
        > values.str.fullmatch(_LABEL).mean() + 0.5
    )
    return Table.of(gene=values, term=keys) if keyed_by_term else Table.of(gene=keys, term=values)


def _merged(items: list[tuple[str, object]]) -> dict[str, object]:
    """A JSON object in which a repeated key keeps all its lists."""
    merged: dict[str, object] = {}
    for key, value in items:
        before = merged.get(key)
        merged[key] = before + value if isinstance(before, list) and isinstance(value, list) else value
    return merged


def _split_labels(table: Table, path: Path) -> Table:
    """Take labels such as `20.1 stress.biotic` apart into code and name."""
    declared = table.terms if table.terms is not None else pd.DataFrame({"term": [], "name": []})
    names = dict.fromkeys(table.rows["term"].unique(), "")
    names |= {label: name for label, name in declared[["term", "name"]].to_numpy() if label not in MISSING}
    parts = {label: _code_and_name(label) for label in names}
    if sum(code != label for label, (code, _) in parts.items()) < len(parts) / 2:
        # Among plain names, a leading number is part of the name: 5 prime end processing.
        parts = {label: (label, "") for label in names}
    dates = [code for code, _ in parts.values() if is_mangled(code) and not re.fullmatch(DOTTED, code)]
    if dates:
        raise InputError(
            f"{path}: a spreadsheet turned term codes into dates ({dates[0]}). Format the column as text, "
            "and export it again from the original."
        )
    terms = pd.DataFrame(
        [(code, name or names[label]) for label, (code, name) in parts.items()], columns=["term", "name"]
    )
    terms = terms.sort_values(["term", "name"], ascending=[True, False]).drop_duplicates("term")
    rows = table.rows.assign(term=table.rows["term"].map({label: code for label, (code, _) in parts.items()}))
    return replace(table, rows=rows, terms=terms, parents=dotted_parents(terms["term"].tolist(), path))


def _code_and_name(label: str) -> tuple[str, str]:
    """
    >>> _code_and_name("26.20_misc.ferredoxin"), _code_and_name("DNA repair (GO:0006281)")
    (('26.20', 'misc.ferredoxin'), ('GO:0006281', 'DNA repair'))
    """
    if match := re.fullmatch(rf"({_CODE})[ _~]+(.*)", label):
        return match[1], match[2]
    if match := re.fullmatch(r"(.*?)(?: \(|%\w+%)([A-Z]+:\d+)\)?", label):
        return match[2], match[1]
    return label, ""
