"""Write src/geneloom/graph/server/jars.txt from Maven's own resolution of Neo4j and its Browser.

Run `python scripts/list_jars.py`, with Maven on PATH, after changing a version in distribution.py.
"""

import hashlib
import subprocess
import tempfile
from pathlib import Path

from geneloom.graph.server.distribution import BROWSER_VERSION, JAR_LIST, NEO4J_VERSION

POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>geneloom</groupId><artifactId>jars</artifactId><version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{NEO4J_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.client</groupId><artifactId>neo4j-browser</artifactId>
      <version>{BROWSER_VERSION}</version>
    </dependency>
  </dependencies>
</project>"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        jars = Path(folder, "jars")
        Path(folder, "pom.xml").write_text(POM, encoding="utf-8")
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
        options = ["-DincludeScope=runtime", "-Dmdep.useRepositoryLayout=true", f"-DoutputDirectory={jars}"]
        subprocess.run(["mvn", "--batch-mode", "--quiet", goal, *options], cwd=folder, check=True)
        lines = [
            f"{jar.relative_to(jars).as_posix()} {hashlib.sha256(jar.read_bytes()).hexdigest()}\n"
            for jar in sorted(jars.rglob("*.jar"))
        ]
    JAR_LIST.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
