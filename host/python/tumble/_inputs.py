"""A user's arrays and tensors, as the native simulator takes them."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tumble._gpu_field import DEFAULT_STREAM, GpuField
from tumble.errors import InputError

_CUDA = 2  # DLPack's number for it

NOTHING = np.zeros(0, np.float32)


def on_host(name: str, values: Any, kinds: str) -> NDArray[Any]:
    """`kinds` has NumPy's letters for the types that will do."""
    if isinstance(values, GpuField):
        values = values.numpy()
    elif hasattr(values, "detach"):
        values = values.detach().cpu()
    elif hasattr(values, "__cuda_array_interface__") and hasattr(values, "get"):
        values = values.get()
    array = np.asarray(values)
    if array.dtype.kind not in kinds and array.size > 0:
        wanted = "real numbers" if "f" in kinds else "whole numbers"
        raise TypeError(f"{name} holds {array.dtype}; give {wanted}")
    return array


def host_rows(name: str, values: Any, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """A row for each character. One row stands for all, and None for no array."""
    if values is None:
        return NOTHING
    array = on_host(name, values, "fiu")
    if array.shape not in (shape, shape[1:]):
        raise InputError(f"{name} has the shape {array.shape}; give {shape}, or {shape[1:]}")
    if array.shape == shape and array.dtype == np.float32:
        return np.ascontiguousarray(array)
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(np.broadcast_to(array, shape), np.float32)


def rows(name: str, values: Any, shape: tuple[int, ...], gpu: int) -> Any:
    """As `host_rows`, but an array of that shape that is on this GPU stays there."""
    is_here = (
        gpu >= 0
        and hasattr(values, "__dlpack_device__")
        and tuple(values.__dlpack_device__()) == (_CUDA, gpu)
    )
    if not is_here or tuple(values.shape) != shape:
        return host_rows(name, values, shape)
    # Its maker orders any pending work before that stream, for which the simulator then waits.
    if hasattr(values, "detach"):
        # PyTorch exports a tensor only while its card is the current one.
        with sys.modules["torch"].cuda.device(gpu):
            return values.detach().float().contiguous().__dlpack__(stream=DEFAULT_STREAM)
    if hasattr(values, "astype"):
        values = values.astype("float32").reshape(-1)
    return values.__dlpack__(stream=DEFAULT_STREAM)
