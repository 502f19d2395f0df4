"""Neo4j Browser as a study's own server offers it: readable captions, our guide, and no outside hosts."""

import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path

from geneloom.cypher.named import Question, named_questions
from geneloom.files import replacing
from geneloom.graph.schema import EDGES, NODES


def content_policy(host: str, bolt_port: int) -> dict[str, str]:
    """The setting that keeps Browser from calling analytics and font services, which no other one does."""
    policy = (
        "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
        "object-src 'none'; frame-ancestors 'none'; "
        f"connect-src 'self' ws://{host}:{bolt_port} http://{host}:{bolt_port}"
    )
    return {"dbms.security.http_static_content_security_policy_header": policy}


def greeting(host: str, http_port: int) -> dict[str, str]:
    """The settings that load our style and guide at login."""
    folder = f"http://{host}:{http_port}/browser/geneloom"
    return {
        "browser.remote_content_hostname_whitelist": host,
        "browser.post_connect_cmd": f"style {folder}/style.grass; play {folder}/guide.html",
    }


def write_browser(jar: Path, web: Path) -> None:
    """Unpack Browser into the folder `web`, and put our style and guide beside its files.

    Neo4j serves one such place only, and no jar whose path has other letters than ASCII.
    """
    with zipfile.ZipFile(jar) as archive:
        # The preview of the next Browser is most of the jar, and takes neither style nor guide.
        archive.extractall(web, [name for name in archive.namelist() if "/preview/" not in name])
    write_guide(web, named_questions())


def write_guide(web: Path, questions: Mapping[str, Question], unanswered: Collection[str] = ()) -> None:
    """Write the style and the guide, which a running server shows from the next login on."""
    from jinja2 import Environment, PackageLoader, select_autoescape

    templates = Environment(loader=PackageLoader("geneloom.graph"), autoescape=select_autoescape())
    for name in ("style.grass", "guide.html"):
        text = templates.get_template(name).render(
            nodes=NODES, edges=EDGES, questions=questions, unanswered=unanswered
        )
        with replacing(web / "browser" / "geneloom" / name) as file:
            file.write_text(text, encoding="utf-8")
