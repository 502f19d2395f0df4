"""Choosing the genes to measure, for an organism that has no list of landmarks."""

import numpy as np

from geneloom.errors import InputError
from geneloom.ml.expression.dataset import LandmarkTask, Scaled, at_most
from geneloom.ml.expression.fitting import Fitter
from geneloom.ml.expression.kernel_machine import KernelMachine, fit_kernel_machine
from geneloom.progress import track

MOST_SAMPLES = 4000
"""The choice multiplies samples by samples by genes: this many take seconds."""
JUDGED_TARGETS = 500
"""Enough to order sets of landmarks whose errors differ by a percent."""
NOISE = 0.1
"""Variance added to each gene as if it were measured again, so that chance fits gain little."""


def choose_landmarks(data: Scaled, count: int, seed: int = 0) -> np.ndarray:
    """Columns in order of choice: each is the gene that explains most of what is still unexplained.

    This is greedy column subset selection (Farahat et al. 2011) on the training samples' z-scores. The
    residual covariance is that of all genes less `factors.T @ factors`, and is never formed.
    """
    columns = _candidates(data)
    if not 1 <= count < len(columns):
        raise InputError(
            f"Cannot choose {count:,} landmarks from {len(columns):,} genes that vary. "
            f"Ask for 1 to {len(columns) - 1:,}."
        )
    rows = at_most(MOST_SAMPLES, data.split.train, seed)
    # Clipping keeps a gene that is on in a handful of samples from standing for all such genes.
    scores = data.z_scores(data.matrix[rows], columns).numpy().clip(-4, 4) / np.float32(len(rows) ** 0.5)
    variance = np.square(scores).sum(0, dtype=np.float64)
    explained = (scores @ scores.T @ scores * scores).sum(0, dtype=np.float64) + NOISE * (
        2 * variance + NOISE
    )
    variance += NOISE
    factors = np.zeros((count, len(columns)), np.float32)
    chosen: list[int] = []
    for step in track(range(count), "Choosing landmarks"):
        gain = (explained - variance**2) / np.maximum(variance, NOISE)
        gain[chosen] = -np.inf
        best, earlier = int(gain.argmax()), factors[:step]
        factor = scores[:, best].copy() @ scores - earlier[:, best] @ earlier
        factor[best] += NOISE
        factor /= np.sqrt(variance[best])
        echo = (scores @ factor) @ scores + NOISE * factor - (earlier @ factor) @ earlier
        explained -= 2 * factor * echo - (factor @ factor) * factor**2
        variance -= factor**2
        factors[step] = factor
        chosen.append(best)
    return columns[chosen]


def judge_landmarks(data: Scaled, chosen: np.ndarray, seed: int = 0, device: str = "cpu") -> dict[str, float]:
    """Validation MAE from these landmarks, from as many random genes, and from the most variable.

    All three infer the same genes, which are in none of the sets, with the default model's kernel machine.
    """
    columns = _candidates(data)
    sets = {
        "chosen": chosen,
        "random": at_most(len(chosen), columns, seed),
        "most variable": columns[np.argsort(-data.deviation[columns], kind="stable")[: len(chosen)]],
    }
    others = columns[~np.isin(columns, np.concatenate(list(sets.values())))]
    if not others.size:
        return {}
    errors = {}
    for name, landmarks in sets.items():
        task = LandmarkTask(data, landmarks, at_most(JUDGED_TARGETS, others, seed))
        machine = KernelMachine(len(landmarks), len(task.targets), len(data.split.train)).to(device)
        fit_kernel_machine(machine, task, seed, device)
        errors[name] = float(Fitter(task, device).errors(machine, data.split.valid)[0].mean())
    return errors


def _candidates(data: Scaled) -> np.ndarray:
    return data.in_id_order(data.complete & (data.deviation > 0))
