"""Embeddings."""

from __future__ import annotations

from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.nn.arguments import _settings
from pt2ms.runtime.nn.base import Layer, _new_parameter
from pt2ms.runtime.nn.init import init_normal_
from pt2ms.runtime.nn.normalization import _update_state
from pt2ms.runtime.nn.parameters import parameter
from pt2ms.runtime.tensor.norms import vector_norm
from pt2ms.runtime.tensor.promotion import _in_dtype
from pt2ms.runtime.tensor.writes import write


def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    """`ops.one_hot` cannot count the classes itself, and refuses a tensor or a NumPy integer for them."""
    count = int(ops.amax(tensor)) + 1 if num_classes == -1 else int(num_classes)
    if tensor.size == 0:
        return ops.zeros((*tensor.shape, count), mindspore.int64)
    return ops.one_hot(tensor, count)


def _padding_row(padding_idx: int | None, rows: int) -> int | None:
    if padding_idx is None:
        return None
    if padding_idx < -rows or padding_idx >= rows:
        raise ValueError(f"padding_idx {padding_idx} must be within num_embeddings, {rows}")
    return int(padding_idx) % rows


def _row_uses(input: Tensor, weight: Tensor) -> Tensor:
    return ops.unsorted_segment_sum(ops.ones(input.size, weight.dtype), input.reshape(-1), weight.shape[0])


def _shorten_used_rows(input: Tensor, weight: Tensor, max_norm: float, norm_type: float) -> None:
    rows = ops.stop_gradient(weight)
    lengths = vector_norm(rows, norm_type, 1)
    too_long = mint.logical_and(lengths > max_norm, _row_uses(input, weight) > 0)
    _update_state(weight, rows * mint.where(too_long, max_norm / (lengths + 1e-7), 1).unsqueeze(1))


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """`ops.embedding` has no CPU kernel. With `sparse`, the gradient has the same values but is dense."""
    if input.size == 0:
        return ops.zeros(input.shape + weight.shape[1:], weight.dtype)
    if max_norm is not None:
        _shorten_used_rows(input, weight, max_norm, norm_type)
    output = ops.gather(weight, input, 0)
    if scale_grad_by_freq:
        fixed = ops.stop_gradient(output)
        output = fixed + (output - fixed) / ops.gather(_row_uses(input, weight), input, 0).unsqueeze(-1)
    if padding_idx is None:
        return output
    is_padding = input.unsqueeze(-1) == _padding_row(padding_idx, weight.shape[0])
    return mint.where(is_padding, ops.stop_gradient(output), output)


def _bag_numbers(input: Tensor, offsets: Tensor | None, include_last_offset: bool) -> tuple[Tensor, int]:
    """The bag of each index, and the number of bags. Indices after the last offset get that number."""
    places = ops.arange(input.size)
    if input.ndim == 2 and offsets is None:
        return places // input.shape[1], input.shape[0]
    if input.ndim != 1 or offsets is None:
        raise ValueError("embedding_bag takes a 2D input without offsets, or a 1D input with them")
    bags = ops.searchsorted(_in_dtype(offsets, mindspore.int64), places, right=True) - 1
    return bags, offsets.shape[0] - int(include_last_offset)


def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """MindSpore has no `embedding_bag`."""
    if mode not in ("sum", "mean", "max"):
        raise ValueError(f"mode has to be sum, mean or max, not {mode}")
    if per_sample_weights is not None and mode != "sum":
        raise NotImplementedError("embedding_bag takes per_sample_weights only with mode='sum'")
    bags, count = _bag_numbers(input, offsets, include_last_offset)
    if input.size == 0:
        return ops.zeros((count, weight.shape[1]), weight.dtype)
    input = input.reshape(-1)
    rows = embedding(input, weight, None, max_norm, norm_type, scale_grad_by_freq)
    if per_sample_weights is not None:
        rows = rows * per_sample_weights.reshape(-1, 1)
    if padding_idx is not None:  # Padding goes to one more bag, which is dropped.
        bags = mint.where(input == _padding_row(padding_idx, weight.shape[0]), count, bags)
    sizes = ops.unsorted_segment_sum(ops.ones((input.size, 1), rows.dtype), bags, count + 1)[:count]
    if mode == "max":
        return mint.where(sizes > 0, ops.unsorted_segment_max(rows, bags, count + 1)[:count], 0)
    totals = ops.unsorted_segment_sum(rows, bags, count + 1)[:count]
    return totals if mode == "sum" else totals / mint.clamp(sizes, min=1)


class _EmbeddingTable(Layer):
    def __init__(
        self,
        shape: tuple[int, int],
        padding_idx: int | None,
        max_norm: float | None,
        norm_type: float,
        scale_grad_by_freq: bool,
        sparse: bool,
        weight: Tensor | None,
        dtype: Any,
    ) -> None:
        super().__init__()
        self.num_embeddings, self.embedding_dim = shape = (int(shape[0]), int(shape[1]))
        self.padding_idx = _padding_row(padding_idx, self.num_embeddings)
        self.max_norm = max_norm
        self.norm_type = norm_type
        self.scale_grad_by_freq = scale_grad_by_freq
        self.sparse = sparse
        if weight is None:
            self.weight = _new_parameter(shape, dtype)
            self.reset_parameters()
        elif weight.shape == shape:
            self.weight = parameter(weight, weight.is_floating_point())
        else:
            raise ValueError(f"A weight of shape {weight.shape} does not match {shape}")

    def reset_parameters(self) -> None:
        init_normal_(self.weight)
        self._fill_padding_idx_with_zero()

    def _fill_padding_idx_with_zero(self) -> None:
        if self.padding_idx is not None:
            write(ops.stop_gradient(self.weight)[self.padding_idx], 0)

    def extend_repr(self) -> str:
        return f"{self.num_embeddings}, {self.embedding_dim}, {_settings(self, 'padding_idx')}"


class Embedding(_EmbeddingTable):
    """`nn.Embedding` starts from much smaller values, has another state key, and trains the padding row."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        options = (padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse)
        super().__init__((num_embeddings, embedding_dim), *options, _weight, dtype)
        if _freeze:
            self.weight.requires_grad = False

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
    ) -> Embedding:
        rows, width = embeddings.shape
        options = (padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse)
        return cls(rows, width, *options, _weight=embeddings, _freeze=freeze)

    def construct(self, input: Tensor) -> Tensor:
        return embedding(
            input, self.weight, self.padding_idx, self.max_norm, self.norm_type, self.scale_grad_by_freq
        )


class EmbeddingBag(_EmbeddingTable):
    """MindSpore has no such layer."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        _weight: Tensor | None = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        options = (padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse)
        super().__init__((num_embeddings, embedding_dim), *options, _weight, dtype)
        self.mode = mode
        self.include_last_offset = include_last_offset

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
    ) -> EmbeddingBag:
        rows, width = embeddings.shape
        options = (max_norm, norm_type, scale_grad_by_freq, mode, sparse)
        layer = cls(rows, width, *options, embeddings, include_last_offset, padding_idx)
        layer.weight.requires_grad = not freeze
        return layer

    def construct(
        self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None
    ) -> Tensor:
        options = (self.max_norm, self.norm_type, self.scale_grad_by_freq, self.mode, self.sparse)
        return embedding_bag(
            input,
            self.weight,
            offsets,
            *options,
            per_sample_weights,
            self.include_last_offset,
            self.padding_idx,
        )
