"""Write tests/releases/VERSION.tar.xz: a release's docs and study files, and a small folder that it wrote.

python scripts/store_release.py CHECKOUT VERSION
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

RUN = """
from pathlib import Path
from geneloom import Study
from geneloom.simulation import simulate

path = simulate(Path("data"), genes=240, terms=4)
text = path.read_text().replace("[sources.symbols]", "neighbours = 4\\n[sources.symbols]")
path.write_text(text + "[embedding]\\ndimensions = 2\\n")
study = Study(path, out="out")
study.run()
study.embed()
study.query("MATCH (g:Gene {id: 'Crop01g000010'}) SET g.note = 'mine'", write=True)
"""
PRIVATE = ("password", "dbms", "system", "logs", "console.log", "server.json")
"""The login, which a start makes anew, and what tells of the machine."""


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    member.uname, member.gname, member.uid, member.gid = "", "", 0, 0
    return None if Path(member.name).name in PRIVATE else member


def main(checkout: Path, version: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "PYTHONPATH": str(checkout / "src")}
        subprocess.run([sys.executable, "-c", RUN], cwd=folder, env=environment, check=True)
        archive = Path(__file__).parents[1] / "tests" / "releases" / f"{version}.tar.xz"
        with tarfile.open(archive, "w:xz") as tar:
            for name in ("data", "out"):
                tar.add(Path(folder, name), name, filter=_anonymous)
            for pattern in ("README.md", "docs/**/*.md", "examples/*/*.toml"):
                for file in sorted(checkout.glob(pattern)):
                    tar.add(file, file.relative_to(checkout), filter=_anonymous)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2])
