"""Time the web app of a finished study with ten users at once.

    python benchmarks/serve.py OUT [--rounds 20] [--scale 1]

It starts its own `geneloom serve` on loopback, and stops it. First one user asks each kind of question, which
gives the app's processor time for it, without Neo4j's. Then each of ten users, with no pause, searches and
opens a gene's page, `--rounds` times. Once each, and at different times, they also load a gene's evidence and
rank a list of 100 genes. The benchmark fails if the 95th percentile of a kind misses its target times
`--scale`. The targets are for a study of potato's size; give 5 for 350,000 genes.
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
from http.client import HTTPConnection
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
TARGETS = {"search": 0.1, "gene": 0.3, "rank": 1.0, "evidence": None}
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


def visit(port: int, addresses: list[str]) -> list[float]:
    """The seconds of each answer, to one user with one connection."""
    times = []
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        for address in addresses:
            start = time.perf_counter()
            connection.request("GET", address)
            answer = connection.getresponse()
            answer.read()
            times.append(time.perf_counter() - start)
            if answer.status >= 400:
                raise SystemExit(f"{address} gave {answer.status}.")
    return times


def measure(app: psutil.Process, port: int, addresses: Addresses, rounds: int, scale: float) -> list[str]:
    """Print a row for each kind, and give those that missed their target."""
    processor = {}
    for kind, count in ALONE.items():
        before = sum(app.cpu_times()[:2])
        visit(port, [addresses.draw(kind) for _ in range(count)])
        processor[kind] = (sum(app.cpu_times()[:2]) - before) / count

    plans = [["search", "gene"] * rounds for _ in range(USERS)]
    for user, plan in enumerate(plans):
        plan.insert(2 * rounds * user // USERS, "evidence")
        plan.insert(2 * rounds * (USERS - user) // USERS, "rank")
    visits = [[addresses.draw(kind) for kind in plan] for plan in plans]
    times = defaultdict(list)
    with ThreadPoolExecutor(USERS) as pool:
        for plan, taken in zip(plans, pool.map(visit, [port] * USERS, visits), strict=True):
            for kind, seconds in zip(plan, taken, strict=True):
                times[kind].append(seconds)

    print("kind\tprocessor s\trequests\tmedian s\t95% s\ttarget s")
    missed = []
    for kind, target in TARGETS.items():
        median, high = np.quantile(times[kind], [0.5, 0.95])
        print(f"{kind}\t{processor[kind]:.4f}\t{len(times[kind])}\t{median:.3f}\t{high:.3f}\t{target or ''}")
        if target and high > target * scale:
            missed.append(kind)
    print(f"The app holds {app.memory_info().rss / 1e6:,.0f} MB.")
    return missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rounds", type=int, default=20, choices=range(1, 201), metavar="1..200")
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
            missed = measure(psutil.Process(server.pid), port, addresses, given.rounds, given.scale)
        finally:
            server.send_signal(signal.SIGINT)
    if missed:
        raise SystemExit(f"Too slow: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
