"""The metapath of each layer of a study, and which sources a layer may use."""

from collections.abc import Iterable, Mapping
from typing import Any

from geneloom.config import Config
from geneloom.errors import StudyError, suggest
from geneloom.graph.metapath import Metapath
from geneloom.graph.schema import HAS_DOMAIN, LOCUS_ORDER_SOURCE


def definitions(config: Config, account: Mapping[str, Any]) -> dict[str, Metapath]:
    """Every layer's metapath: those that the sources give, then the study file's, which may replace them."""
    texts = {name: layer["path"] for name, layer in account["layers"].items()}
    texts |= {name: layer.path for name, layer in config.layers.items()}
    paths = {}
    for name, text in texts.items():
        try:
            paths[name] = Metapath.parse(text, config.target)
        except StudyError as error:
            raise StudyError(f"layers.{name}.path: {error}") from None
        uses_domains = any(hop.edge.name == HAS_DOMAIN.type for hop in paths[name].hops)
        if uses_domains and not evidence_sources(config) & config.sources_of("domains").keys():
            raise StudyError(
                f'layers.{name} needs a domains source with use = "layer"; a check is never a layer.'
            )
    require_layers(paths, [*config.function.without, *(config.embedding.layers or ())])
    return paths


def evidence_sources(config: Config) -> set[str]:
    """The sources whose edges a layer may use."""
    return config.sources.keys() - check_sources(config) | {LOCUS_ORDER_SOURCE}


def check_sources(config: Config) -> set[str]:
    """The sources of domains that only check predictions."""
    return {name for name, source in config.sources_of("domains").items() if source.use == "check"}


def require_layers(layers: Iterable[str], names: Iterable[str]) -> None:
    """Refuse any of `names` that is not among `layers`."""
    for name in names:
        if name not in layers:
            raise StudyError(
                f"There is no layer {name}." + (suggest(name, layers) or f" There are {', '.join(layers)}.")
            )
