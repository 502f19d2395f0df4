"""Rank gene functions and infer expression from a knowledge graph of a lab's own files."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from geneloom.errors import GeneloomError, GeneloomWarning
from geneloom.version import VERSION

if TYPE_CHECKING:
    from geneloom import ml
    from geneloom.pipeline.expression.inference import ExpressionModel, infer_expression
    from geneloom.results import Results
    from geneloom.study import Study

__version__ = VERSION
__all__ = [
    "ExpressionModel",
    "GeneloomError",
    "GeneloomWarning",
    "Results",
    "Study",
    "__version__",
    "infer_expression",
    "ml",
]

# Imported on first use, so that `geneloom --help` and `geneloom.ml` need no database driver.
_MODULES = {
    "ExpressionModel": "pipeline.expression.inference",
    "Study": "study",
    "Results": "results",
    "infer_expression": "pipeline.expression.inference",
}


def __getattr__(name: str) -> Any:
    if name == "ml":
        return import_module(f"{__name__}.ml")
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
