"""Time loom's cross-validation of a study, and its whole evaluate stage, on a device. It needs no Neo4j.

geneloom layers STUDY --data DIR --out OUT
python benchmarks/evaluation.py OUT [--device cuda] [--repeats 2]

The first repeat includes the start of the device and any compilation.
"""

import argparse
import tempfile
from pathlib import Path
from time import perf_counter

from geneloom.ml.device import DEVICES
from geneloom.ml.function.assessment import Assessment, Procedure
from geneloom.pipeline.evaluate import write_evaluation
from geneloom.pipeline.function import read_task
from geneloom.store.run_record import RunRecord
from geneloom.store.tables import Tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--device", choices=DEVICES, default="auto")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    config = RunRecord(options.out).config
    task, procedure = (
        read_task(config, Tables(options.out)),
        Procedure(seed=config.seed, device=options.device),
    )
    print("cross-validation (s)\twhole stage (s)\tAP\tAP of label propagation")
    for _ in range(options.repeats):
        start = perf_counter()
        assessments = [Assessment(branch, procedure) for branch in task.branches]
        fitted = perf_counter()
        with tempfile.TemporaryDirectory() as scratch:
            models = write_evaluation(task, procedure, assessments, Path(scratch))["splits"]["group"]
        figures = "\t".join(f"{models[name]['ap']['mean']:.4f}" for name in ("loom", "label-propagation"))
        print(f"{fitted - start:.1f}\t{perf_counter() - start:.1f}\t{figures}", flush=True)
        del assessments


if __name__ == "__main__":
    main()
