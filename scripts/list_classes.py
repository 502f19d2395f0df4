"""Write src/geneloom/graph/server/classes.txt.gz: the Java classes that a run and some questions load.

Run `python scripts/list_classes.py` after changing Neo4j's or Java's version.
"""

import gzip
import os
import re
import tempfile
from pathlib import Path
from unittest.mock import patch

from geneloom import Study
from geneloom.graph.server.class_archive import CLASS_LIST

LONGEST_LINE = 4096
"""Java writes longer lines, but refuses to read them."""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["JAVA_TOOL_OPTIONS"] = f"-XX:DumpLoadedClassList={folder}/%p.classes"
        with patch("geneloom.graph.server.launch.archive_options", return_value=[]):
            study = Study.demo(Path(folder, "demo"))
            study.run()
            with study:
                best = study.predictions().iloc[0]
                study.explain(best["gene"], best["term"])
                study.query("overview")
        lists = [file.read_text(encoding="utf-8") for file in sorted(Path(folder).glob("*.classes"))]
    # Each process numbers its classes anew. Only one of a custom class loader, left out here, needs a number.
    lines = [line for text in lists for line in text.splitlines() if " source: " not in line]
    lines = [line for line in lines if len(line) < LONGEST_LINE]
    classes = dict.fromkeys(re.sub(r" id: \d+$", "", line) for line in lines if not line.startswith("#"))
    CLASS_LIST.write_bytes(gzip.compress("".join(f"{line}\n" for line in classes).encode(), mtime=0))


if __name__ == "__main__":
    main()
