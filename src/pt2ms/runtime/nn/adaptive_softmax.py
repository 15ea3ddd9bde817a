"""A softmax over many classes, of which the rare ones are reached through smaller projections."""

from __future__ import annotations

from typing import Any, NamedTuple

from mindspore import Tensor, mint, ops

from pt2ms.runtime.nn.activations import log_softmax
from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.nn.containers import ModuleList, Sequential
from pt2ms.runtime.nn.linear import Linear
from pt2ms.runtime.tensor.results import _named


class _AdaptiveSoftmaxResult(NamedTuple):
    output: Tensor
    loss: Tensor


def _log_probability_of(scores: Tensor, labels: Tensor) -> Tensor:
    return ops.gather_elements(log_softmax(scores, 1), 1, labels.unsqueeze(1)).squeeze(1)


class AdaptiveLogSoftmaxWithLoss(Layer):
    """MindSpore has no such layer."""

    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Any,
        div_value: float = 4.0,
        head_bias: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.cutoffs = [*map(int, cutoffs), n_classes]
        if len(self.cutoffs) < 2 or self.cutoffs[0] <= 0 or self.cutoffs != sorted(set(self.cutoffs)):
            raise ValueError("cutoffs must be increasing integers between 1 and n_classes - 1")
        self.in_features = in_features
        self.n_classes = n_classes
        self.div_value = div_value
        self.head_bias = head_bias
        self.shortlist_size = self.cutoffs[0]
        self.n_clusters = len(self.cutoffs) - 1
        self.head_size = self.shortlist_size + self.n_clusters
        self.head = Linear(in_features, self.head_size, head_bias, dtype=dtype)
        self.tail = ModuleList()
        for cluster in range(self.n_clusters):
            width = int(in_features // div_value ** (cluster + 1))
            classes = self.cutoffs[cluster + 1] - self.cutoffs[cluster]
            self.tail.append(
                Sequential(
                    Linear(in_features, width, False, dtype=dtype), Linear(width, classes, False, dtype=dtype)
                )
            )

    def reset_parameters(self) -> None:
        for _, cell in self.cells_and_names():
            if isinstance(cell, Linear):
                cell.reset_parameters()

    def construct(self, input_: Tensor, target_: Tensor) -> Any:
        input, target = input_.reshape(-1, self.in_features), target_.reshape(-1)
        if target.min() < 0 or target.max() >= self.n_classes:
            raise RuntimeError(f"Target values should be in [0, {self.n_classes - 1}]")
        in_head, output = target, ops.zeros(target.shape, input.dtype)
        for cluster, tail in enumerate(self.tail):
            inside = mint.logical_and(target >= self.cutoffs[cluster], target < self.cutoffs[cluster + 1])
            if inside.any():
                rows = ops.nonzero(inside).squeeze(1)
                labels = ops.gather(target, rows, 0) - self.cutoffs[cluster]
                within = _log_probability_of(tail(ops.gather(input, rows, 0)), labels)
                output = output + ops.unsorted_segment_sum(within, rows, target.shape[0])
                in_head = mint.where(inside, self.shortlist_size + cluster, in_head)
        output = output + _log_probability_of(self.head(input), in_head)
        return _named(_AdaptiveSoftmaxResult, output.reshape(target_.shape), -output.mean())

    def log_prob(self, input: Tensor) -> Tensor:
        head = log_softmax(self.head(input), 1)
        parts = [head.narrow(1, 0, self.shortlist_size)]
        for cluster, tail in enumerate(self.tail):
            parts.append(log_softmax(tail(input), 1) + head.narrow(1, self.shortlist_size + cluster, 1))
        return mint.cat(parts, 1)

    def predict(self, input: Tensor) -> Tensor:
        return mint.max(self.log_prob(input), 1)[1]
