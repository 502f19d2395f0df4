"""Where the app shows a gene or a term."""

from urllib.parse import quote


def gene_address(gene: str, term: str | None = None) -> str:
    """A gene's page and, for a term, the evidence on it.

    >>> gene_address("a/b?", "GO:1")
    '/genes/a%2Fb%3F?term=GO:1#evidence'
    """
    return f"/genes/{_quoted(gene)}" + (f"?term={_quoted(term)}#evidence" if term else "")


def term_address(term: str) -> str:
    """A term's page."""
    return f"/terms/{_quoted(term)}"


def _quoted(text: str) -> str:
    return quote(text, safe=":")
