"""Arrays that are NumPy's on a CPU and torch's on a GPU, so that one code serves both."""

from collections.abc import Callable
from typing import Any

import array_api_compat
import numpy as np
from numpy.typing import NDArray

Tensor = Any
ToDevice = Callable[[NDArray[Any]], Tensor]


def to_host(tensor: Tensor) -> NDArray[Any]:
    return np.asarray(array_api_compat.to_device(tensor, "cpu"))


def beside(tensor: Tensor, array: NDArray[Any]) -> Tensor:
    """`array` on the device of `tensor`."""
    xp = array_api_compat.array_namespace(tensor)
    return xp.asarray(array, device=array_api_compat.device(tensor))
