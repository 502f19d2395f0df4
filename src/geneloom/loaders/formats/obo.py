"""Ontologies in OBO 1.2 and 1.4: https://owlcollab.github.io/oboformat/doc/GO.format.obo-1_4.html."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from geneloom.errors import InputError
from geneloom.loaders.table import Table
from geneloom.loaders.tables.text import is_named, read_text, signature
from geneloom.loaders.terms import PARENTS

_TAG = re.compile(r"\n(id|name|namespace|is_a|relationship|alt_id|is_obsolete|replaced_by): *(\S.*)")
_TRAILER = re.compile(r'\s+(\{\w+=".*\}\s*)?(!.*)?$')
"""Modifiers in braces, and a comment, may follow any value."""


def is_obo(path: Path) -> bool:
    """Whether a file is OBO, by its name or its first line."""
    return is_named(path, ".obo") or bool(re.search(rb"format-version:|\[Term\]", signature(path)))


def read_obo(path: Path) -> Table:
    """Rows of term, name, namespace and obsolete, with `parents`, and the terms that others stand for."""
    entries, parents = [], []
    retired: dict[str, str] = {}
    for stanza in f"\n{read_text(path)}".split("\n["):
        if not stanza.startswith("Term]"):
            continue
        tags = defaultdict(list)
        for tag, value in _TAG.findall(stanza):
            # A general class inclusion holds only in some taxa or contexts.
            if "gci_relation" not in value:
                tags[tag].append(value)
        if not tags["id"]:
            raise InputError(f"{path} has a [Term] without an id. It may be truncated; download it again.")
        term = tags["id"][0].split()[0]
        name = re.sub(r"\\(.)", r"\1", _TRAILER.sub("", "".join(tags["name"][:1])))
        obsolete = any(flag.startswith("true") for flag in tags["is_obsolete"])
        entries.append((term, name, "".join(" ".join(tags["namespace"]).split()[:1]), obsolete))
        parents += [(term, value.split()[0], "is_a") for value in tags["is_a"]]
        links = [value.split() for value in tags["relationship"]]
        parents += [
            (term, link[1], "part_of") for link in links if link[0] in ("part_of", "BFO:0000050") and link[1:]
        ]
        retired |= {value.split()[0]: term for value in tags["alt_id"]}
        if obsolete and len(tags["replaced_by"]) == 1:
            retired[term] = tags["replaced_by"][0].split()[0]
    if not entries:
        raise InputError(f"{path} has no [Term] entries. Download the OBO file again.")
    rows = pd.DataFrame(entries, columns=["term", "name", "namespace", "obsolete"])
    return Table(
        rows, len(rows), parents=pd.DataFrame(parents, columns=PARENTS), retired=retired, format="obo"
    )
