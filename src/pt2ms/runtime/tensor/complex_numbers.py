"""Complex tensors. MindSpore's complex gradients are missing or wrong, so helpers work on the two parts."""

from __future__ import annotations

from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.promotion import _floated, _promoted


def tensor_complex(real: Tensor, imag: Tensor) -> Tensor:
    """`ops.Complex` does not broadcast."""
    if real.shape != imag.shape:
        real, imag = real + ops.zeros_like(imag), imag + ops.zeros_like(real)
    return ops.Complex()(real, imag)


def real(input: Any) -> Any:
    """`Tensor.real` is a method in MindSpore, and `ops.real` refuses some real dtypes."""
    if not isinstance(input, Tensor):
        return input.real
    return ops.real(input) if input.is_complex() else input


def imag(input: Any) -> Any:
    """`Tensor.imag` is a method in MindSpore."""
    return ops.imag(input) if isinstance(input, Tensor) else input.imag


def _complex_parts(input: Tensor) -> tuple[Tensor, Tensor]:
    return (ops.real(input), ops.imag(input)) if input.is_complex() else (input, ops.zeros_like(input))


def _real_only(name: str, input: Tensor) -> None:
    if input.is_complex():
        raise NotImplementedError(f"{name} of a complex tensor is not available on MindSpore")


def _bilinear(product: Any, first: Any, second: Any) -> Tensor:
    """A product, such as `mul` or `matmul`, of operands that may be complex."""
    first, second = _promoted(first, second)
    if not first.is_complex():
        return product(first, second)
    a, b = _complex_parts(first)
    c, d = _complex_parts(second)
    return tensor_complex(product(a, c) - product(b, d), product(a, d) + product(b, c))


def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """`ops.polar` does not broadcast."""
    return tensor_complex(abs * ops.cos(angle), abs * ops.sin(angle))


def view_as_complex(input: Tensor) -> Tensor:
    """MindSpore has no `view_as_complex`. The result is a copy."""
    if input.shape[-1] != 2:
        raise RuntimeError("Tensor must have a last dimension of size 2")
    return tensor_complex(input[..., 0], input[..., 1])


@tensor_method("conj")
def conj(input: Tensor) -> Tensor:
    """`ops.conj` refuses booleans and empty tensors."""
    return tensor_complex(ops.real(input), -ops.imag(input)) if input.is_complex() else input


@tensor_method("angle")
def angle(input: Tensor) -> Tensor:
    """`ops.angle` refuses real tensors, and its gradient at zero is NaN."""
    if not input.is_complex():
        input = _floated(input)
        return mint.where(input < 0, ops.full_like(input, 3.141592653589793), input.abs() * 0)
    across, up = _complex_parts(input)
    zero = mint.logical_and(across == 0, up == 0)
    return ops.atan2(mint.where(zero, 0, up), mint.where(zero, 1, across))


def _root_of(squares: Tensor) -> Tensor:
    """A square root whose gradient at zero is zero, as that of PyTorch's norms is."""
    zero = squares == 0
    return mint.where(zero, 0, ops.sqrt(mint.where(zero, 1, squares)))


@tensor_method("abs")
def tensor_abs(input: Any) -> Any:
    """MindSpore's `abs` of a complex tensor is complex again."""
    if not (isinstance(input, Tensor) and input.is_complex()):
        return abs(input)
    across, up = _complex_parts(input)
    # Double precision keeps the squares of very large and very small parts.
    squares = ops.square(ops.cast(across, mindspore.float64)) + ops.square(ops.cast(up, mindspore.float64))
    return ops.cast(_root_of(squares), across.dtype)
