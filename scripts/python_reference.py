"""Print docs/reference/python.md, the signature and docstring of every public class and function.

python scripts/python_reference.py > docs/reference/python.md
"""

import inspect
import sys
from collections.abc import Iterator
from typing import Any

import geneloom

HEADING = """# Python API

[Work in Python](../how-to/python.md) shows how these fit together.
`geneloom.__version__` gives the release."""


def entry(title: str, level: int, thing: Any) -> str:
    """A heading, then the call without its types, and the docstring."""
    text = inspect.cleandoc(thing.__doc__ or "")
    if not (inspect.isclass(thing) and issubclass(thing, Exception)):
        given = [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
        call = inspect.Signature([p.replace(annotation=p.empty) for p in given])
        text = f"{thing.__name__}{call}\n\n{text}".strip()
    return f"{'#' * level} {title}\n\n```text\n{text}\n```"


def entries(module: Any) -> Iterator[str]:
    """Those of a module's public names, each class with the methods that it defines itself."""
    for name in module.__all__:
        thing = getattr(module, name)
        if callable(thing):
            yield entry(f"{module.__name__}.{name}", 2, thing)
        for method in vars(thing) if inspect.isclass(thing) else ():
            found = None if method.startswith("_") else getattr(thing, method, None)
            if (inspect.isfunction(found) or inspect.ismethod(found)) and "geneloom" in found.__module__:
                yield entry(f"{name}.{method}", 3, found)


if __name__ == "__main__":
    page = "\n\n".join([HEADING, *entries(geneloom), *entries(geneloom.ml)])
    sys.stdout.buffer.write(f"{page}\n".encode())
