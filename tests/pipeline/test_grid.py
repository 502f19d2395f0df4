from click.testing import CliRunner

from geneloom.cli import main
from geneloom.files import read_tsv
from geneloom.simulation import simulate


def test_the_grid_command_lists_the_configurations_and_keeps_them(tmp_path, shared_server):
    study = simulate(tmp_path / "data", genes=300, terms=4)
    study.write_text(study.read_text() + "[embedding]\ndimensions = 8\n")
    command = ["grid", str(study), "--out", str(tmp_path / "out"), "--terms", "1.1"]
    first, again = (CliRunner().invoke(main, command, catch_exceptions=False) for _ in range(2))
    table = read_tsv(tmp_path / "out" / "svm_grid.tsv", ["kernel"])
    assert list(table) == ["kernel", "C", "gamma", "degree", "auc", "ap"]
    assert len(table) == len(first.stdout.splitlines()) - 1 == 84
    assert table["auc"].iloc[0] > 0.7
    assert "grid: up to date" in again.stderr
    assert again.stdout == first.stdout
