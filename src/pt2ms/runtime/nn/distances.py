"""Distances and similarities between vectors."""

from __future__ import annotations

from typing import Any

import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.nn.arguments import _from_shapes
from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.tensor.norms import vector_norm
from pt2ms.runtime.tensor.promotion import _floated_together, _in_dtype, _widened
from pt2ms.runtime.tensor.reductions import tensor_sum


def functional_normalize(input: Tensor, p: Any = 2.0, dim: Any = 1, eps: float = 1e-12) -> Tensor:
    """`ops.L2Normalize` knows one norm, and has another gradient at a zero vector."""
    wide = _widened(input)
    length = vector_norm(wide, 2 if p == "fro" else p, dim, True)
    return _in_dtype(wide / mint.where(length < eps, eps, length), input.dtype)


def _unit_vectors(input: Tensor, dim: int, eps: float) -> Tensor:
    length = vector_norm(input, 2, dim, True)
    # PyTorch hides this lower bound from the gradient.
    return input / (length + ops.stop_gradient(mint.clamp(eps - length, min=0)))


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """`ops.cosine_similarity` has no `eps`, and differs for short vectors."""
    x1, x2 = _floated_together(x1, x2)
    if x1.ndim != x2.ndim or (x1.ndim > 0 and x1.shape[dim] != x2.shape[dim]):
        x1, x2 = x1 + ops.zeros_like(x2), x2 + ops.zeros_like(x1)
    return tensor_sum(_unit_vectors(x1, dim, eps) * _unit_vectors(x2, dim, eps), dim)


def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    """MindSpore has no `pairwise_distance`."""
    return vector_norm(x1 - x2 + eps, p, -1, keepdim)


@_from_shapes
def _pairs_of_rows(count: int) -> tuple[Tensor, Tensor]:
    first, second = np.triu_indices(count, 1)
    return Tensor(first), Tensor(second)


def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """`ops.pdist` refuses an integer `p`."""
    if input.shape[0] < 2:
        return ops.zeros(0, input.dtype)
    first, second = _pairs_of_rows(input.shape[0])
    return vector_norm(ops.gather(input, first, 0) - ops.gather(input, second, 0), p, 1)


class CosineSimilarity(Layer):
    """`nn.CosineSimilarity` is a metric, not a layer."""

    def __init__(self, dim: int = 1, eps: float = 1e-8) -> None:
        super().__init__()
        self.dim = dim
        self.eps = eps

    def construct(self, x1: Tensor, x2: Tensor) -> Tensor:
        return cosine_similarity(x1, x2, self.dim, self.eps)


class PairwiseDistance(Layer):
    """MindSpore has no such layer."""

    def __init__(self, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> None:
        super().__init__()
        self.norm = p
        self.eps = eps
        self.keepdim = keepdim

    def construct(self, x1: Tensor, x2: Tensor) -> Tensor:
        return pairwise_distance(x1, x2, self.norm, self.eps, self.keepdim)
