"""Arrays in, arrays out. Each name is imported on first use, so a GPU node needs only numba and torch."""

import importlib
from typing import Any

_HOMES = {
    "Layer": "layer",
    "dtw_neighbours": "dtw",
    "correlation_neighbours": "correlation",
    "personalized_pagerank": "pagerank",
    "embed": "embedding",
    "Loom": "function.loom.estimator",
    "NeighbourConnection": "expression.neighbour_connection",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
