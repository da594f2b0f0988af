"""Helpers for code that runs on NumPy arrays on a CPU, and on torch tensors on a GPU."""

from collections.abc import Callable
from typing import Any

import array_api_compat
import numpy as np
from numpy.typing import NDArray

Tensor = Any
ToDevice = Callable[[NDArray[Any]], Tensor]
"""Moves a NumPy array to the device on which the models run."""


def to_host(tensor: Tensor) -> NDArray[Any]:
    return np.asarray(array_api_compat.to_device(tensor, "cpu"))


def on_device_of(tensor: Tensor, array: NDArray[Any]) -> Tensor:
    """Return `array` on the device of `tensor`."""
    xp = array_api_compat.array_namespace(tensor)
    return xp.asarray(array, device=array_api_compat.device(tensor))
