"""What lets one formula run on numpy's arrays and on torch's tensors, which a GPU needs.

Such a formula uses only what the two spell alike, and runs where its arguments are.
"""

from importlib import import_module
from typing import Any

import numpy as np
from scipy import special

Array = Any
"""A numpy array or a torch tensor."""


def library(array: Array) -> Any:
    """The module numpy or torch, whichever made the array."""
    return import_module(type(array).__module__)


def as_type(array: Array, dtype: str) -> Array:
    """The array with values of the type that is so named in both libraries."""
    xp = library(array)
    return xp.asarray(array, dtype=getattr(xp, dtype))


def kernels_of(array: Array) -> Any:
    """The sparse kernels of the device that holds the array."""
    if isinstance(array, np.ndarray):
        from geneloom.ml.kernels.walk_cpu import CpuKernels

        return CpuKernels()
    from geneloom.ml.kernels.walk_cuda import TorchKernels

    return TorchKernels(array.device.type)


def like(values: np.ndarray, array: Array) -> Array:
    """Numpy's values, on the device that holds `array`."""
    return values if isinstance(array, np.ndarray) else kernels_of(array).put(values)


def to_numpy(array: Array) -> np.ndarray:
    """The array in the host's memory."""
    return array if isinstance(array, np.ndarray) else kernels_of(array).fetch(array)


def row_max(values: Array) -> Array:
    """The largest value of each row."""
    return library(values).amax(values, axis=1)


def expit(log_odds: Array) -> Array:
    """Probabilities from log-odds."""
    return special.expit(log_odds) if isinstance(log_odds, np.ndarray) else log_odds.sigmoid()
