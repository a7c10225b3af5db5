"""The array library that runs an encoder: numpy, or torch for any device but `cpu`."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.errors import KcatError, first_line
from kcat.core.options import option

Array: TypeAlias = Any
"""A float32 array of the device's library. Use only what numpy and torch spell alike."""


class Device(NamedTuple):
    library: ModuleType
    put: Callable[[Floats], Array]
    get: Callable[[Array], Floats]


def device_named(name: str) -> Device:
    """`cpu`, or one of torch's names, such as `cuda`, `cuda:1` and `mps`."""
    if name == "cpu":
        return Device(np, lambda array: np.require(array, np.float32, ["ALIGNED"]), np.asarray)
    try:
        import torch
    except ImportError as error:
        raise KcatError(
            f"{option('device', name)} needs torch; install the build for your hardware"
        ) from error
    try:
        torch.ones(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise KcatError(
            f"{option('device', name)}: torch cannot use it ({first_line(error)})"
        ) from error
    return Device(
        torch,
        lambda array: torch.from_numpy(np.array(array, np.float32)).to(name),
        lambda tensor: tensor.cpu().numpy(),
    )
