"""What extensions.tsv and doubts.tsv say of a known gene, as sentences."""

from __future__ import annotations

from geneloom.explain.explanation import three_digits
from geneloom.store.names import DOUBTS, EXTENSIONS
from geneloom.store.run_record import RunRecord

_ROWS_SHOWN = 5


def known_gene_notes(study: RunRecord, gene: str, term: str | None) -> list[str]:
    """The gene's doubts and further terms. For a term, only the rows of that term and of those below it."""
    index, listed = study.annotation_index, study.extensions_and_doubts
    rows = listed[listed["gene"] == gene]
    if term:
        below = [own for own in rows["term"] if index.ontology.implies(own, term)]
        rows = rows[rows["term"].isin(below) | (rows["rival"] == term)]
    doubts = rows[rows["list"] == DOUBTS].sort_values("doubt", ascending=False)
    extensions = rows[rows["list"] == EXTENSIONS].sort_values(
        ["held_out_precision", "score"], ascending=False
    )

    def named(code: str) -> str:
        return f"{code} {index.name(code)}".rstrip()

    notes = [
        f"{DOUBTS} doubts its annotation {named(row['term'])}: the other evidence, with that of its "
        f"homolog group, gives it {three_digits(row['score'])}, which is {10 ** row['doubt']:,.0f} times "
        f"under the base rate, and favours {named(row['rival'])} ({three_digits(row['rival_score'])})."
        for row in doubts[:_ROWS_SHOWN].to_dict("records")
    ]
    notes += ["A doubt is a reason to check, as correct annotations are doubted too."] * bool(notes)
    notes += [
        f"{EXTENSIONS} suggests {named(row['term'])} as a further term: with the gene's own annotations in "
        f"view it scores {three_digits(row['score'])}, at a held-out precision of "
        f"{three_digits(row['held_out_precision'])}."
        for row in extensions[:_ROWS_SHOWN].to_dict("records")
    ]
    return notes + [
        f"{file} lists {len(own) - _ROWS_SHOWN:,} more for this gene."
        for file, own in ((DOUBTS, doubts), (EXTENSIONS, extensions))
        if len(own) > _ROWS_SHOWN
    ]
