import os
import subprocess
import sys

import pytest


def stderr_of(setup):
    script = f"import logging; {setup}; from geneloom.progress import say; say('100% loaded')"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr


@pytest.mark.parametrize(
    ("setup", "shown"),
    [
        ("pass", "100% loaded\n"),
        ("logging.basicConfig()", "INFO:geneloom:100% loaded\n"),
        ("logging.getLogger('geneloom').setLevel('WARNING')", ""),
    ],
)
def test_progress_is_shown_once_and_obeys_logging(setup, shown):
    assert stderr_of(setup) == shown


def test_output_does_not_depend_on_the_locale(tmp_path):
    (tmp_path / "net.csv").write_text("source,target\ngène1,β2\nβ2,g3\n", encoding="utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "geneloom", "inspect", tmp_path / "net.csv", "--kind", "network"]
    assert "β2" in subprocess.run(command, capture_output=True, env=ascii_only, check=True).stdout.decode()
