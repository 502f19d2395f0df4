from importlib.resources import files
from pathlib import Path

import pytest

from geneloom.config import read_config
from geneloom.errors import StudyError

BASE = "[species.rice]\n[sources.net]\nkind = 'network'\npath = 'x.tsv'\n"
EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*/*.toml"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sede = 1\n" + BASE, "unknown key sede. Did you mean seed"),
        (BASE + "chanel = 'x'", "unknown key sources.net.chanel. Did you mean channel"),
        (BASE.replace("path", "pth"), "Did you mean path"),
        (BASE.replace("rice]", "rice]\npatern = 'x'"), "species.rice.patern. Did you mean pattern"),
        (BASE + "[function]\nmin_gene = 3", "function.min_gene. Did you mean min_genes"),
        (BASE + "[layers.mine]\npaths = 'x'", "layers.mine.paths. Did you mean path"),
        (BASE.replace("'network'", "'netwrok'"), "Did you mean network"),
        (BASE.replace("kind = 'network'\n", ""), "needs a `kind`"),
        (BASE + "species = 'ryce'", "Did you mean rice"),
        (BASE + "[function]\nterms = [26.20]", "text in quotes"),
        (BASE.replace("sources.net", 'sources."../net"'), "only letters"),
        (BASE + "[species.maize]", "target is missing"),
        (BASE.replace("[species.rice]", ""), "name the species"),
        (BASE.replace("[species.rice]", "species = 'rice'"), "name the species"),
        (BASE + "[oops", "not valid TOML"),
        ("x = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_is_named_with_its_remedy(tmp_path, text, cause):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(StudyError, match=cause) as raised:
        read_config(tmp_path / "s.toml")
    assert "s.toml" in str(raised.value)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "s.toml").write_text(BASE)
    clean = read_config(tmp_path / "s.toml")
    (tmp_path / "s.toml").write_text(BASE, encoding="utf-8-sig", newline="\r\n")
    assert read_config(tmp_path / "s.toml") == clean
    assert (clean.name, clean.target) == ("s", "rice")


@pytest.mark.parametrize(
    "path", [*EXAMPLES, files("geneloom") / "template.toml"], ids=lambda path: path.parent.name
)
def test_shipped_studies_are_valid(path):
    config = read_config(path)
    assert config.target in config.species
