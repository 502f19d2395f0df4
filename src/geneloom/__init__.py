"""Rank gene functions and infer expression from a knowledge graph of a lab's own files."""

from typing import TYPE_CHECKING, Any

from geneloom.errors import GeneloomError

if TYPE_CHECKING:
    from geneloom.pipeline.expression.predict import infer_expression
    from geneloom.results import Results
    from geneloom.study import Study

__all__ = ["GeneloomError", "Results", "Study", "infer_expression"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `geneloom --help` and `geneloom.ml` need no database driver.
    if name == "Study":
        from geneloom.study import Study

        return Study
    if name == "Results":
        from geneloom.results import Results

        return Results
    if name == "infer_expression":
        from geneloom.pipeline.expression.predict import infer_expression

        return infer_expression
    raise AttributeError(f"module 'geneloom' has no attribute {name!r}")
