"""`geneloom init --from`: a study that `check` passes."""

import re
import tomllib

import pytest
from click.testing import CliRunner

from geneloom import Study
from geneloom.cli import main
from geneloom.draft.pattern import pattern_for
from geneloom.simulation import simulate

GENES = [f"Crop01g{number:05}" for number in range(10, 210, 10)]


@pytest.fixture
def init(tmp_path):
    """Draft a study for some folders, and give its content, its text and what `check` finds."""

    def init(*folders):
        path = tmp_path / "drafted.toml"
        result = CliRunner().invoke(main, ["init", str(path), *(f"--from={folder}" for folder in folders)])
        assert result.exit_code == 0, result.output
        return tomllib.loads(path.read_text()), path.read_text(), Study(path).check()[0]

    return init


def test_the_simulated_files_give_two_species_and_their_patterns(tmp_path, init):
    folder = simulate(tmp_path / "data", genes=240, terms=4).parent
    (folder / "truth.tsv").unlink()
    study, _, account = init(folder)
    assert study["species"] == {
        "mine": {"pattern": r"Crop\d{2}g\d{6}"},
        "reference": {"pattern": r"REF\d{7}"},
    }
    by_hand = tomllib.loads((folder / "study.toml").read_text())["sources"].values()
    assert {own["path"]: (own["kind"], own.get("species")) for own in study["sources"].values()} == {
        f"data/{own['path']}": (own["kind"], own.get("species")) for own in by_hand
    }
    assert account["genes"]["mine"] == 240


def test_samples_become_one_source_and_the_undecided_become_comments(tmp_path, init):
    folder = tmp_path / "it's [new]"
    for place, sample in enumerate("abc", 1):
        (folder / sample).mkdir(parents=True)
        rows = (f"{gene}.1\t900\t700\t{(n * place) % 7}.5\t3\n" for n, gene in enumerate(GENES))
        (folder / sample / "quant.sf").write_text(
            "Name\tLength\tEffectiveLength\tTPM\tNumReads\n" + "".join(rows)
        )
    (folder / "design.csv").write_text("sample,condition,time\na,wet,1h\nb,wet,2h\nc,wet,4h\n")
    (folder / "go.tsv").write_text("".join(f"{gene}\tGO:000000{n % 2}\n" for n, gene in enumerate(GENES)))
    (folder / "mouse.tsv").write_text("source\ttarget\nTrp53\tMdm2\n")
    (folder / "shopping.txt").write_text("milk\nbread\n")
    study, text, account = init(folder)
    assert set(study["sources"]) == {"annotations", "expression"}
    assert account["layers"]["expression"]["part"] == "wet"
    assert re.search(r"# Left out\. Its IDs[^=]*# kind = \"network\"\n# path = .*mouse", text)
    assert re.search(r"# Left out\. It could not be told[^=]*# kind = \"\"\n# path = .*shopping", text)


def test_an_organism_with_only_proteins_is_the_target(tmp_path, init):
    (folder := tmp_path / "data").mkdir()
    for name, genes in {"crop.faa": GENES, "new.faa": [f"g{n}.t1" for n in range(1, 9)]}.items():
        (folder / name).write_text("".join(f">{gene}\nMKVLLAEEFGWQ\n" for gene in genes))
    (folder / "go.tsv").write_text("".join(f"{gene}\tGO:0000001\n" for gene in GENES))
    study, _, account = init(folder)
    species = {name: own.get("species") for name, own in study["sources"].items()}
    assert species == {"crop": "reference", "annotations": "reference", "new": None}
    assert account["genes"] == {"mine": 8, "reference": 20}


def test_check_says_where_to_get_evidence_and_fails_without_a_layer(tmp_path):
    (tmp_path / "go.tsv").write_text("".join(f"{gene}\tGO:0000001\n" for gene in GENES))
    path = str(tmp_path / "study.toml")
    assert CliRunner().invoke(main, ["init", path, "--from", str(tmp_path)]).exit_code == 0
    result = CliRunner().invoke(main, ["check", path, "--unmatched", str(tmp_path / "unmatched.tsv")])
    assert result.exit_code == 1
    assert "20 read, 20 kept" in result.stdout
    assert re.search("no layer would result(?s:.*)network: STRING", result.stderr)


def test_a_folder_without_data_is_refused_and_nothing_is_written(tmp_path):
    result = CliRunner().invoke(main, ["init", str(tmp_path / "s.toml"), "--from", str(tmp_path)])
    assert "no file that can be a source" in result.stderr
    assert not (tmp_path / "s.toml").exists()


@pytest.mark.parametrize(
    ("genes", "strangers"),
    [
        (["YAL001C", "YBR002W", "YPL110C", "YAL068W-A", "YDR034C-D", "YBR200W-A"], ["TFC3", "YAL001"]),
        ([f"AT{c}G{n:05}" for c in "1MC" for n in range(10, 900, 10)], ["EMB2004", "MYB101"]),
        (["Tb927.1.100", "Tb927.10.1230", "Tb927.2.20"], ["Tb927.1"]),
        (["Soltu.DM.02G013810", "Soltu.DM.12G000010", "Soltu.DM.01G000020"], ["SoltuxDMx02G013810"]),
    ],
)
def test_a_pattern_fits_its_genes_and_no_strangers(genes, strangers):
    fits = re.compile(pattern_for(genes + strangers * (len(genes) > 100))).fullmatch
    assert [name for name in genes + strangers if fits(name)] == genes


def test_e_coli_as_it_was_downloaded(data, init):
    study, text, account = init(data / "ecoli")
    assert study["species"]["mine"]["pattern"] == r"b\d{4}"
    [labels] = [own["path"] for own in study["sources"].values() if own["kind"] == "annotations"]
    assert "2022" in labels and "earlier release" in text
    assert study["sources"]["network"]["channel"] == "experiments"
    assert 4400 < account["genes"]["mine"] < 4700
