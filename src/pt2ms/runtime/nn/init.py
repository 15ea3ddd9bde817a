"""`torch.nn.init`: MindSpore's initialisers make new tensors, and have other defaults and argument orders."""

from __future__ import annotations

import math
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor

from pt2ms.runtime.data.randomness import _numpy_random
from pt2ms.runtime.tensor.writes import write
from pt2ms.runtime.training.grad_mode import no_grad

_CONVOLUTIONS = ("conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d")
_GAINS = {
    **dict.fromkeys(("linear", "sigmoid", *_CONVOLUTIONS), 1),
    "tanh": 5.0 / 3,
    "relu": math.sqrt(2.0),
    "selu": 3.0 / 4,
}


def _precision(tensor: Tensor) -> Any:
    return np.float64 if tensor.dtype == mindspore.float64 else np.float32


def _standard_normal(shape: tuple[int, ...], precision: Any, generator: Any) -> Any:
    if generator is None:
        return _numpy_random().standard_normal(shape, precision)
    return generator.normal(math.prod(shape)).astype(precision).reshape(shape)


def _stream(generator: Any) -> Any:
    return _numpy_random() if generator is None else generator.numpy


def _set_values(tensor: Tensor, values: Any) -> Tensor:
    if tensor.numel():
        with no_grad():
            write(tensor, Tensor.from_numpy(np.asarray(values, _precision(tensor), order="C")))
    return tensor


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """MindSpore's is private."""
    if nonlinearity == "leaky_relu":
        return math.sqrt(2.0 / (1 + (0.01 if param is None else param) ** 2))
    if nonlinearity not in _GAINS:
        raise ValueError(f"Unsupported nonlinearity {nonlinearity}")
    return _GAINS[nonlinearity]


def calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    """MindSpore's is private."""
    if tensor.ndim < 2:
        raise ValueError("Fan in and fan out need a tensor with at least 2 dimensions")
    field = math.prod(tensor.shape[2:])
    return tensor.shape[1] * field, tensor.shape[0] * field


def calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    """MindSpore's is private."""
    if mode.lower() not in ("fan_in", "fan_out"):
        raise ValueError(f"Mode {mode} is not supported: use 'fan_in' or 'fan_out'")
    return calculate_fan_in_and_fan_out(tensor)[mode.lower() == "fan_out"]


def init_constant_(tensor: Tensor, val: Any) -> Tensor:
    """MindSpore cannot initialise in place, and `fill_` has no CPU kernel."""
    if tensor.numel():
        with no_grad():
            write(tensor, val.item() if isinstance(val, np.generic) else val)
    return tensor


def zeros_(tensor: Tensor) -> Tensor:
    """MindSpore cannot initialise in place, and `zero_` has no CPU kernel."""
    return init_constant_(tensor, 0)


def ones_(tensor: Tensor) -> Tensor:
    """MindSpore cannot initialise in place, and `fill_` has no CPU kernel."""
    return init_constant_(tensor, 1)


def init_uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Any = None) -> Tensor:
    """MindSpore's `Uniform` is symmetric about 0, and cannot fill a tensor in place."""
    if a > b:
        raise RuntimeError(f"uniform_ needs a <= b, but got a={a} and b={b}")
    if generator is None:
        values = _numpy_random().random(tensor.shape, _precision(tensor))
    else:
        values = generator.uniform(tensor.numel(), tensor.dtype == mindspore.float64).reshape(tensor.shape)
    values *= float(b - a)
    values += float(a)
    return _set_values(tensor, values)


def init_normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Any = None) -> Tensor:
    """MindSpore's `Normal` takes (sigma, mean), defaults to 0.01, and cannot fill a tensor in place."""
    if std < 0:
        raise RuntimeError(f"normal_ needs std >= 0, but got {std}")
    values = _standard_normal(tensor.shape, _precision(tensor), generator)
    values *= float(std)
    values += float(mean)
    return _set_values(tensor, values)


def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Any = None,
) -> Tensor:
    """MindSpore's `TruncatedNormal` takes (sigma, mean), and cannot fill a tensor in place."""
    draws = _stream(generator)
    values = draws.standard_normal(tensor.numel(), _precision(tensor)) * float(std) + float(mean)
    outside = (values < a) | (values > b)
    if outside.any():
        from scipy.special import ndtr, ndtri  # Slow to import, and the usual bounds never need it.

        step = -std if a > mean else std  # The CDF is precise in the lower tail only.
        low, high = sorted(ndtr([(a - mean) / step, (b - mean) / step]))
        values[outside] = (mean + step * ndtri(draws.uniform(low, high, outside.sum()))).clip(a, b)
    return _set_values(tensor, values.reshape(tensor.shape))


def _xavier_std(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2.0 / sum(calculate_fan_in_and_fan_out(tensor)))


def _kaiming_std(tensor: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    return calculate_gain(nonlinearity, a) / math.sqrt(calculate_correct_fan(tensor, mode) or 1)


def _uniform_with_std(tensor: Tensor, std: float, generator: Any) -> Tensor:
    return init_uniform_(tensor, -math.sqrt(3.0) * std, math.sqrt(3.0) * std, generator)


def xavier_uniform_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    """MindSpore's `XavierUniform` cannot fill a tensor in place."""
    return _uniform_with_std(tensor, _xavier_std(tensor, gain), generator)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    """MindSpore's `XavierNormal` cannot fill a tensor in place."""
    return init_normal_(tensor, 0.0, _xavier_std(tensor, gain), generator)


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Any = None,
) -> Tensor:
    """MindSpore's `HeUniform` cannot fill a tensor in place."""
    return _uniform_with_std(tensor, _kaiming_std(tensor, a, mode, nonlinearity), generator)


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Any = None,
) -> Tensor:
    """MindSpore's `HeNormal` cannot fill a tensor in place."""
    return init_normal_(tensor, 0.0, _kaiming_std(tensor, a, mode, nonlinearity), generator)


def orthogonal_(tensor: Tensor, gain: float = 1, generator: Any = None) -> Tensor:
    """MindSpore's `Orthogonal` cannot fill a tensor in place."""
    if tensor.ndim < 2:
        raise ValueError("orthogonal_ needs a tensor with at least 2 dimensions")
    rows, columns = tensor.shape[0], math.prod(tensor.shape[1:])
    tall = _stream(generator).standard_normal((max(rows, columns), min(rows, columns)), _precision(tensor))
    q, r = np.linalg.qr(tall)
    q *= np.sign(np.diag(r)) * float(gain)  # Without the signs, the matrices are not uniformly distributed.
    return _set_values(tensor, (q.T if rows < columns else q).reshape(tensor.shape))


def eye_(tensor: Tensor) -> Tensor:
    """MindSpore's `Identity` cannot fill a tensor in place."""
    if tensor.ndim != 2:
        raise ValueError("eye_ needs a tensor with 2 dimensions")
    return _set_values(tensor, np.eye(*tensor.shape))


def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """MindSpore's `Dirac` cannot fill a tensor in place."""
    if tensor.ndim not in (3, 4, 5) or tensor.shape[0] % groups:
        raise ValueError("dirac_ needs 3 to 5 dimensions, the first of them divisible by groups")
    values = np.zeros(tensor.shape)
    centre = tuple(size // 2 for size in tensor.shape[2:])
    values[(..., *centre)] = np.tile(np.eye(tensor.shape[0] // groups, tensor.shape[1]), (groups, 1))
    return _set_values(tensor, values)


def sparse_(tensor: Tensor, sparsity: float, std: float = 0.01, generator: Any = None) -> Tensor:
    """MindSpore's `Sparse` cannot fill a tensor in place."""
    if tensor.ndim != 2:
        raise ValueError("sparse_ needs a tensor with 2 dimensions")
    draws = _stream(generator)
    values = draws.normal(0, std, tensor.shape)
    values[: math.ceil(sparsity * tensor.shape[0])] = 0
    return _set_values(tensor, draws.permuted(values, axis=0))
