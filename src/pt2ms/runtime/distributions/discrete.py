"""Distributions over choices."""

from __future__ import annotations

import functools
import math
from typing import Any, ClassVar

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.distributions.base import (
    Distribution,
    broadcast_all,
    constraint_boolean,
    constraint_nonnegative,
    constraint_real,
    constraint_unit_interval,
)
from pt2ms.runtime.nn.activations import logsigmoid
from pt2ms.runtime.tensor.elementwise import log, log1p
from pt2ms.runtime.tensor.ranking import argmax
from pt2ms.runtime.tensor.reductions import logsumexp
from pt2ms.runtime.tensor.sampling import multinomial, rand


def clamp_probs(probs: Tensor) -> Tensor:
    """MindSpore has no such function."""
    eps = 2.0**-52 if probs.dtype == mindspore.float64 else 2.0**-23
    return mint.clamp(probs, eps, 1 - eps)


def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    """MindSpore has no such function."""
    inside = clamp_probs(probs)
    return log(inside) - log1p(-inside) if is_binary else log(inside)


def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    """MindSpore has no such function."""
    return ops.sigmoid(logits) if is_binary else ops.exp(logits - logsumexp(logits, -1, True))


class _Choice(Distribution):
    """Given by probabilities or by logits; the other form is computed when it is first needed."""

    _is_binary = False
    has_enumerate_support = True

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: bool | None = None) -> None:
        if (probs is None) == (logits is None):
            raise ValueError("Either `probs` or `logits` must be given, but not both")
        self._given = "probs" if logits is None else "logits"
        (self._param,) = broadcast_all(probs if logits is None else logits)
        if not self._is_binary:
            self._param = (
                probs / probs.sum(-1, True) if logits is None else logits - logsumexp(logits, -1, True)
            )
        setattr(self, self._given, self._param)
        self.param_shape = self._param.shape
        super().__init__(self.param_shape if self._is_binary else self.param_shape[:-1], (), validate_args)

    @functools.cached_property
    def probs(self) -> Tensor:
        return logits_to_probs(self._param, self._is_binary)

    @functools.cached_property
    def logits(self) -> Tensor:
        return probs_to_logits(self._param, self._is_binary)

    def _arguments(self) -> dict[str, Tensor]:
        return {self._given: self._param}


def _weighted_log_ratio(p: Tensor, q: Tensor, log_ratio: Tensor) -> Tensor:
    never, impossible = p == 0, q == 0
    terms = p * log_ratio.masked_fill(never | impossible, 0.0)
    return terms.masked_fill(impossible & ~never, math.inf)


class Bernoulli(_Choice):
    """MindSpore's takes no logits, refuses 0 and 1, and samples integers."""

    arg_constraints: ClassVar = {"probs": constraint_unit_interval, "logits": constraint_real}
    support = constraint_boolean
    _is_binary = True

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return (self.probs > 0.5).astype(self.probs.dtype).masked_fill(self.probs == 0.5, math.nan)

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        return (rand(self._extended_shape(sample_shape)) < self.probs).astype(self.probs.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        return value * logsigmoid(self.logits) + (1 - value) * logsigmoid(-self.logits)

    def entropy(self) -> Tensor:
        return -self.log_prob(self.probs)

    def _divergence_from(self, other: Bernoulli) -> Tensor:
        ones, zeros = [logsigmoid(sign * self.logits) - logsigmoid(sign * other.logits) for sign in (1, -1)]
        p, q = self.probs, other.probs
        return _weighted_log_ratio(p, q, ones) + _weighted_log_ratio(1 - p, 1 - q, zeros)


class Categorical(_Choice):
    """MindSpore's takes no logits, does not normalise, and samples int32."""

    arg_constraints: ClassVar = {"probs": constraint_nonnegative, "logits": constraint_real}

    @property
    def mode(self) -> Tensor:
        return argmax(self.probs, -1)

    def _one_hot(self, choices: Tensor) -> Tensor:
        return choices.unsqueeze(-1) == ops.arange(self.param_shape[-1])

    def sample(self, sample_shape: Any = ()) -> Tensor:
        counts = tuple(map(int, sample_shape))
        rows = ops.stop_gradient(self.probs).reshape(-1, self.param_shape[-1])
        return multinomial(rows, math.prod(counts), True).T.reshape(counts + self.batch_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        chosen = self._one_hot(value.long())
        if self._validate_args and not chosen.any(-1).asnumpy().all():
            raise ValueError(f"Categorical got a value outside 0 to {self.param_shape[-1] - 1}")
        return mint.where(chosen, self.logits, 0.0).sum(-1)

    def entropy(self) -> Tensor:
        return -(self.probs * self.logits.masked_fill(self.logits == -math.inf, 0.0)).sum(-1)

    def _divergence_from(self, other: Categorical) -> Tensor:
        return _weighted_log_ratio(self.probs, other.probs, self.logits - other.logits).sum(-1)


class OneHotCategorical(Categorical):
    """MindSpore has no such distribution."""

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: bool | None = None) -> None:
        super().__init__(probs, logits, validate_args)
        self._event_shape = self.param_shape[-1:]

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return self._one_hot(super().mode).astype(self._param.dtype)

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        return self._one_hot(super().sample(sample_shape)).astype(self._param.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        return super().log_prob(argmax(value, -1))


class OneHotCategoricalStraightThrough(OneHotCategorical):
    """MindSpore has no such distribution."""

    has_rsample = True

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.sample(sample_shape) + (self.probs - ops.stop_gradient(self.probs))
