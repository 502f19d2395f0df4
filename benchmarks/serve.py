"""Time the web app of a finished study with ten users at once.

    python benchmarks/serve.py OUT [--scale 1]

It starts its own `geneloom serve` on loopback, and stops it. There are three parts, of about a minute in all:

- alone: one user asks each kind of question. This gives the app's processor time, without Neo4j's.
- rush: ten users search and open genes' pages with no pause.
- lab: ten users search, open a gene's page with its evidence, or rank a list of 100 genes, and then read for
  three seconds on average.

It fails if a 95th percentile misses its target times `--scale`. The targets are for a study of potato's size;
give 5 for 350,000 genes.
"""

import argparse
import random
import signal
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from itertools import chain
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
import psutil

from geneloom import Results
from geneloom.store.run_record import RunRecord
from geneloom.web.addresses import gene_address
from geneloom.web.uploads import Uploads

USERS = 10
LIST_GENES = 100
TARGETS = {"search": 0.1, "gene": 0.3, "rank": 1.0}
READING = 3.0
"""Seconds. The longest pause stays under the 5 s after which the server closes an idle connection."""
ALONE = {"search": 100, "gene": 100, "rank": 5, "evidence": 5}
"""How often the single user asks."""


class Addresses:
    """Random questions of each kind about a study."""

    def __init__(self, out: Path) -> None:
        annotation_index = RunRecord(out).annotation_index
        self._genes = annotation_index.genes.tolist()
        self._pairs = Results(out).predictions()[["gene", "term"]].to_numpy().tolist()
        self._words = [name.rpartition(".")[2][:12] for name in annotation_index.ontology.names if name]
        self._random = random.Random(0)

    def draw(self, kind: str) -> str:
        gene = self._random.choice(self._genes)
        if kind == "gene":
            return gene_address(gene)
        if kind == "search":
            # The start of an ID fills the page with genes, which is the slowest kind of search.
            return "/search?" + urlencode(
                {"q": self._random.choice([gene[:-3], self._random.choice(self._words)])}
            )
        if kind == "evidence":
            return "/evidence?" + urlencode(
                dict(zip(("gene", "term"), self._random.choice(self._pairs), strict=True))
            )
        return "/rank?genes=" + Uploads().add(
            "\n".join(self._random.sample(self._genes, LIST_GENES)).encode()
        )


def visit(port: int, steps: list[tuple[str, str, float]]) -> list[tuple[str, float]]:
    """One user, with one connection: for each kind, address and pause, the seconds of the answer."""
    times = []
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        for kind, address, pause in steps:
            time.sleep(pause)
            start = time.perf_counter()
            connection.request("GET", address)
            answer = connection.getresponse()
            answer.read()
            times.append((kind, time.perf_counter() - start))
            if answer.status >= 400:
                raise SystemExit(f"{address} gave {answer.status}.")
    return times


def measure(app: psutil.Process, port: int, addresses: Addresses, scale: float) -> list[str]:
    """Print a row for each part and kind, and give those that missed their target."""
    lab = [["search", "gene", "evidence"]] * 4 + [["rank"]]
    chance = random.Random(0)
    parts = [("alone", [[kind] * count]) for kind, count in ALONE.items()]
    parts.append(("rush", [["search", "gene"] * 30] * USERS))
    parts.append(
        ("lab", [[kind for task in chance.sample(lab, len(lab)) for kind in task] for _ in range(USERS)])
    )

    print("part\tkind\trequests\tmedian s\t95% s\ttarget s\tprocessor s")
    missed = []
    for part, plans in parts:
        # A browser asks for the evidence as soon as it has the gene's page.
        pauses = defaultdict(
            float, dict.fromkeys(["search", "gene", "rank"], READING) if part == "lab" else {}
        )
        visits = [
            [(kind, addresses.draw(kind), chance.uniform(0.5, 1.5) * pauses[kind]) for kind in plan]
            for plan in plans
        ]
        times, before = defaultdict(list), sum(app.cpu_times()[:2])
        with ThreadPoolExecutor(USERS) as pool:
            for kind, seconds in chain(*pool.map(partial(visit, port), visits)):
                times[kind].append(seconds)
        processor = f"{(sum(app.cpu_times()[:2]) - before) / len(plans[0]):.4f}" if part == "alone" else ""
        for kind, taken in sorted(times.items()):
            median, high = np.quantile(taken, [0.5, 0.95])
            target = TARGETS.get(kind, 0) * scale
            print(
                f"{part}\t{kind}\t{len(taken)}\t{median:.3f}\t{high:.3f}\t{target or ''}\t{processor}",
                flush=True,
            )
            if target and high > target:
                missed.append(f"{kind} ({part})")
    print(f"The app holds {app.memory_info().rss / 1e6:,.0f} MB.")
    return missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scale", type=float, default=1)
    given = parser.parse_args()
    addresses = Addresses(given.out)
    command = [sys.executable, "-m", "geneloom", "serve", "--out", given.out, "--port", "0"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = urlsplit(server.stdout.readline().removeprefix("Open ")).port
            if not port:
                raise SystemExit("The app did not start.")
            print(f"The app was ready in {time.perf_counter() - start:.1f} s.")
            missed = measure(psutil.Process(server.pid), port, addresses, given.scale)
        finally:
            server.send_signal(signal.SIGINT)
    if missed:
        raise SystemExit(f"Too slow: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
