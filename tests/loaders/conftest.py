import textwrap

import pytest
from pydantic import TypeAdapter

from geneloom.loaders.identifiers.join import read_sources
from geneloom.loaders.read import inspect_file
from geneloom.loaders.spec import Species
from geneloom.sources.registry import Source


@pytest.fixture
def write(tmp_path):
    """Write a file; in text, → stands for a tab and the indentation goes."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").replace("→", "\t").encode()
        path.write_bytes(content)
        return path

    return write


@pytest.fixture
def rows(write):
    """The rows that a loader reads from some text, as sorted tuples."""

    def rows(kind, content, name="table.txt", **options):
        table = inspect_file(write(name, content), kind, **options)
        assert table.read == len(table.rows) + sum(table.dropped.values())
        return sorted(table.rows.itertuples(index=False, name=None))

    return rows


@pytest.fixture
def join(tmp_path):
    """Read a study's sources; `patterns` gives its species, the target first."""

    def join(patterns, folder=tmp_path, **sources):
        species = {name: Species(pattern=pattern) for name, pattern in patterns.items()}
        parsed = {name: TypeAdapter(Source).validate_python(source) for name, source in sources.items()}
        joined = read_sources(next(iter(patterns)), species, parsed, folder)
        for account in joined.report.values():
            assert account["read"] == account["kept"] + sum(account["dropped"].values())
        return joined

    return join
