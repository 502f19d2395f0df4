"""Proteins: each gene's sequence, which gives its homologs and its language model embedding."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from geneloom.errors import StudyError
from geneloom.loaders.spec import Reading, Subject
from geneloom.ml.function.bases import FAMILY
from geneloom.ml.sequence.weights import DEFAULT_MODEL, FILES, fetch_model
from geneloom.sources.elements import GENE, HOMOLOG_OF, Edge, Node
from geneloom.sources.kind import Context, DefaultLayer, Kind, relationship

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from geneloom.loaders.table import Table

RESEMBLES = Edge(
    "RESEMBLES", GENE, GENE, (), ("weight",), lambda _: "has a protein embedding like that of", basis=FAMILY
)
"""From a gene of the target species to those with the nearest embeddings; the weight is their cosine."""

EMBEDDINGS = "proteins.npz"
"""In the output folder: `genes`, `species` and `vectors` of all the study's proteins, and `layer`."""

_HEADER_PARTS = ("gene", "protein", "symbol")
_EMBEDDING_PART = "embedding"


def _hub_name(name: str) -> str:

    if not re.fullmatch(r"\w[\w.-]{0,90}(?<![.-])/\w[\w.-]{0,90}(?<![.-])", name):
        raise ValueError(f"{name} is not a name like {DEFAULT_MODEL}. A folder goes in `weights`")
    return name


class ProteinsSource(Kind):
    roles = ("gene",)
    subject = Subject.PROTEINS
    gives_aliases = True
    edge_types = (HOMOLOG_OF, RESEMBLES)
    published_by = "UniProt, Ensembl, NCBI or Phytozome, or take your gene predictor's protein FASTA"

    kind: Literal["proteins"]
    hits: int = Field(default=10, ge=1, le=500)
    """How many proteins of this species each protein is aligned with, at most."""
    embed: bool = True
    model: Annotated[str, AfterValidator(_hub_name)] = DEFAULT_MODEL
    """An ESM-2 model of the Hugging Face hub."""
    weights: str | None = None
    """A folder with the model's files, in place of the hub."""

    @model_validator(mode="after")
    def _names_a_header_part(self) -> Self:
        if self.fields.get("gene", "gene") not in _HEADER_PARTS:
            raise ValueError(f"fields.gene names a part of the FASTA header: {', '.join(_HEADER_PARTS)}")
        return self

    @property
    def side_paths(self) -> list[str] | None:
        return [f"{self.weights}/{name}" for name in FILES] if self.weights else None

    @classmethod
    def recognises(cls, path: Path) -> bool:
        from geneloom.loaders.formats.fasta import is_protein_fasta

        return is_protein_fasta(path)

    def read_file(self, path: Path) -> Table:
        from geneloom.loaders.formats.fasta import read_fasta

        return read_fasta(path, str(self.fields.get("gene", "")))

    def tidy(self, table: Table, reading: Reading) -> Table:
        rows = table.rows.assign(length=table.rows["sequence"].str.len())
        rows = rows.sort_values(["gene", "length", "sequence"], ascending=[True, False, True])
        longest = rows.drop_duplicates("gene")
        return replace(table, rows=rows).keeping(longest, "the gene's longest protein is kept")

    def nodes(self, name: str, study: Context) -> dict[Node, pd.DataFrame]:
        rows = study.tables[name].rows
        return {GENE: rows.assign(id=rows["gene"], aliases=rows["symbol"], protein_length=rows["length"])}

    def edges(self, name: str, study: Context) -> dict[Edge, pd.DataFrame]:
        """Each source links its own proteins, and a reference's also links the target's to them."""
        import pandas as pd

        from geneloom.sources import protein_edges

        own, target = study.tables[name].rows, _by_species(study).get(study.target)
        edges: dict[Edge, pd.DataFrame] = {}
        if target and (embedded := _embed(study, list(dict.fromkeys([target, name])))):
            edges[RESEMBLES] = protein_edges.resemblances(*embedded.values())
        homologs = [protein_edges.paralogs(own, self.hits)]
        if target not in (name, None):
            queries = study.tables[target].rows
            homologs.append(protein_edges.homologs(queries, own, self.hits, edges.get(RESEMBLES)))
        return edges | {HOMOLOG_OF: pd.concat(homologs)}

    def edge_inputs(self, name: str, study: Context) -> list[Any]:
        from geneloom.ml.sequence.embeddings import model_key

        inputs = super().edge_inputs(name, study)
        if target := _by_species(study).get(study.target):
            model = _model(study)
            inputs += [study.tables[target].rows, model and model_key(model)]
        return inputs

    def layers(self, name: str, study: Context) -> Iterator[DefaultLayer]:
        if _by_species(study).get(study.target) == name:
            yield DefaultLayer(relationship(HOMOLOG_OF, name), "homologs")
            if self.embed:
                yield DefaultLayer(relationship(RESEMBLES, name), _EMBEDDING_PART)

    def arrays(
        self, name: str, study: Context, layers: Mapping[str, str]
    ) -> dict[str, Mapping[str, np.ndarray]]:
        """The target's source keeps the embeddings of all species, since they share one space."""
        import numpy as np

        from geneloom.ml.sequence.space import common_space

        named = [layer for layer, part in layers.items() if part == _EMBEDDING_PART]
        if not named:
            return {}
        sources = _by_species(study)
        genes, embeddings = zip(*_embed(study, list(sources.values())).values(), strict=True)
        arrays = {
            "genes": np.concatenate(genes).astype(str),
            "species": np.repeat(list(sources), [len(own) for own in genes]),
            "vectors": np.vstack(common_space(embeddings), dtype=np.float16),
            "layer": np.array(named[0]),
        }
        return {EMBEDDINGS: arrays}


def _by_species(study: Context) -> dict[str, str]:
    """The name of each species' proteins source."""
    names: dict[str, str] = {}
    for name, source in study.sources.items():
        if isinstance(source, ProteinsSource):
            species = source.species or study.target
            if names.setdefault(species, name) != name:
                raise StudyError(
                    f"The sources {names[species]} and {name} both hold proteins of {species}. Set the "
                    "`species` of one, or list both files as the `path` of one source."
                )
            if species != study.target and {"embed", "model", "weights"} & source.model_fields_set:
                raise StudyError(
                    f"sources.{name}: one model embeds all species. Set `embed`, `model` and `weights` on "
                    f"the proteins of the target, {study.target}."
                )
    return names


def _model(study: Context) -> Path | None:
    """The folder of the model that embeds all the study's proteins, if any does."""
    source = study.sources[_by_species(study)[study.target]]
    assert isinstance(source, ProteinsSource)
    if not source.embed:
        return None
    return study.data / Path(source.weights).expanduser() if source.weights else fetch_model(source.model)


def _embed(study: Context, names: list[str]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """The genes and embeddings of each of these sources, or nothing if the study embeds none."""
    from geneloom.downloads import cache_folder
    from geneloom.ml.sequence.embeddings import embed_proteins

    model, embedded = _model(study), {}
    if model:
        for name in names:
            rows = study.tables[name].rows
            vectors = embed_proteins(rows["sequence"].tolist(), model, cache_folder(), study.device)
            embedded[name] = rows["gene"].to_numpy(object), vectors
    return embedded
