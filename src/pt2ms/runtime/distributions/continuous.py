"""Distributions over real numbers."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.distributions.base import (
    Distribution,
    broadcast_all,
    constraint_nonnegative,
    constraint_positive,
    constraint_real,
    constraint_real_vector,
    constraint_simplex,
    constraint_unit_interval,
)
from pt2ms.runtime.tensor.decompositions import cholesky
from pt2ms.runtime.tensor.elementwise import expm1, log, log1p
from pt2ms.runtime.tensor.linalg import inverse, solve_triangular
from pt2ms.runtime.tensor.products import matmul
from pt2ms.runtime.tensor.sampling import rand, randn
from pt2ms.runtime.tensor.special import digamma, erf, erfinv, lgamma, xlogy

_LOG_TWO_PI = math.log(2 * math.pi)
_EULER = 0.5772156649015329


def _open_uniform(shape: tuple[int, ...], like: Tensor) -> Tensor:
    """Never 0 or 1, where an inverse CDF is infinite."""
    return mint.clamp(rand(shape, dtype=like.dtype), min=2.0**-25)


class _LocationScale(Distribution):
    arg_constraints: ClassVar = {"loc": constraint_real, "scale": constraint_positive}
    support = constraint_real
    has_rsample = True

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        self.loc, self.scale = broadcast_all(loc, scale)
        super().__init__(self.loc.shape, validate_args=validate_args)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    def _standardised(self, value: Tensor) -> Tensor:
        return (value - self.loc) / self.scale

    def icdf(self, value: Tensor) -> Tensor:
        raise NotImplementedError

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.icdf(_open_uniform(self._extended_shape(sample_shape), self.loc))


class Normal(_LocationScale):
    """MindSpore's has `mean()` and `sd()` as methods, no `rsample`, and repeats its samples once seeded."""

    @property
    def variance(self) -> Tensor:
        return self.scale**2

    @property
    def stddev(self) -> Tensor:
        return self.scale

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.loc + self.scale * randn(self._extended_shape(sample_shape), dtype=self.loc.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        return -0.5 * (self._standardised(value) ** 2 + _LOG_TWO_PI) - log(self.scale)

    def cdf(self, value: Tensor) -> Tensor:
        return 0.5 * (1 + erf(self._standardised(value) / math.sqrt(2)))

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc + self.scale * math.sqrt(2) * erfinv(2 * value - 1)

    def entropy(self) -> Tensor:
        return 0.5 * (1 + _LOG_TWO_PI) + log(self.scale)

    def _divergence_from(self, other: Normal) -> Tensor:
        ratio = self.scale / other.scale
        return 0.5 * (ratio**2 + other._standardised(self.loc) ** 2 - 1) - log(ratio)


class Laplace(_LocationScale):
    """MindSpore's has other method names, and no `rsample`."""

    @property
    def variance(self) -> Tensor:
        return 2 * self.scale**2

    def log_prob(self, value: Tensor) -> Tensor:
        return -self._standardised(value).abs() - log(2 * self.scale)

    def cdf(self, value: Tensor) -> Tensor:
        distance = self._standardised(value)
        return 0.5 - 0.5 * ops.sign(distance) * expm1(-distance.abs())

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc - self.scale * ops.sign(value - 0.5) * log(2 * ops.minimum(value, 1 - value))

    def entropy(self) -> Tensor:
        return 1 + log(2 * self.scale)

    def _divergence_from(self, other: Laplace) -> Tensor:
        ratio, gap = self.scale / other.scale, (self.loc - other.loc).abs()
        return ratio * ops.exp(-gap / self.scale) + gap / other.scale - log(ratio) - 1


class Gumbel(_LocationScale):
    """MindSpore's has other method names, and no `rsample`."""

    @property
    def mean(self) -> Tensor:
        return self.loc + self.scale * _EULER

    @property
    def variance(self) -> Tensor:
        return (math.pi * self.scale) ** 2 / 6

    def log_prob(self, value: Tensor) -> Tensor:
        distance = self._standardised(value)
        return -distance - ops.exp(-distance) - log(self.scale)

    def cdf(self, value: Tensor) -> Tensor:
        return ops.exp(-ops.exp(-self._standardised(value)))

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc - self.scale * log(-log(value))

    def entropy(self) -> Tensor:
        return log(self.scale) + 1 + _EULER


class Uniform(Distribution):
    """MindSpore's has other method names, no `rsample`, and repeats its samples once seeded."""

    arg_constraints: ClassVar = {"low": constraint_real, "high": constraint_real}
    has_rsample = True

    def __init__(self, low: Any, high: Any, validate_args: bool | None = None) -> None:
        self.low, self.high = broadcast_all(low, high)
        super().__init__(self.low.shape, validate_args=validate_args)
        if self._validate_args and not (self.low < self.high).asnumpy().all():
            raise ValueError("Uniform needs low < high")

    @property
    def mean(self) -> Tensor:
        return (self.low + self.high) / 2

    @property
    def variance(self) -> Tensor:
        return (self.high - self.low) ** 2 / 12

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.icdf(rand(self._extended_shape(sample_shape), dtype=self.low.dtype))

    def log_prob(self, value: Tensor) -> Tensor:
        return log(((self.low <= value) & (self.high > value)).astype(self.low.dtype)) - self.entropy()

    def cdf(self, value: Tensor) -> Tensor:
        return mint.clamp((value - self.low) / (self.high - self.low), 0, 1)

    def icdf(self, value: Tensor) -> Tensor:
        return self.low + value * (self.high - self.low)

    def entropy(self) -> Tensor:
        return log(self.high - self.low)

    def _divergence_from(self, other: Uniform) -> Tensor:
        uncovered = (other.low > self.low) | (other.high < self.high)
        return (other.entropy() - self.entropy()).masked_fill(uncovered, math.inf)


def _gamma_draw(concentration: Tensor, shape: tuple[int, ...]) -> Tensor:
    """By the inverse CDF, whose slope in the concentration is the gradient of the sample."""
    from scipy.special import gammaincinv  # Slow to import.

    level = _open_uniform(shape, concentration).asnumpy().astype(np.float64)
    alpha, step = concentration.asnumpy().astype(np.float64), 1e-5
    slope = (gammaincinv(alpha * (1 + step), level) - gammaincinv(alpha * (1 - step), level)) / (
        2 * step * alpha
    )
    value = np.maximum(gammaincinv(alpha, level), np.finfo(np.float32).tiny)
    moved = concentration - ops.stop_gradient(concentration)
    return Tensor(value, concentration.dtype) + Tensor(slope, concentration.dtype) * moved


class Gamma(Distribution):
    """MindSpore's has other method names, and no `rsample`."""

    arg_constraints: ClassVar = {"concentration": constraint_positive, "rate": constraint_positive}
    support = constraint_nonnegative
    has_rsample = True

    def __init__(self, concentration: Any, rate: Any, validate_args: bool | None = None) -> None:
        self.concentration, self.rate = broadcast_all(concentration, rate)
        super().__init__(self.rate.shape, validate_args=validate_args)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.rate

    @property
    def mode(self) -> Tensor:
        return mint.clamp((self.concentration - 1) / self.rate, min=0)

    @property
    def variance(self) -> Tensor:
        return self.mean / self.rate

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return _gamma_draw(self.concentration, self._extended_shape(sample_shape)) / self.rate

    def _log_normaliser(self) -> Tensor:
        return lgamma(self.concentration) - self.concentration * log(self.rate)

    def log_prob(self, value: Tensor) -> Tensor:
        return xlogy(self.concentration - 1, value) - self.rate * value - self._log_normaliser()

    def _cross_entropy(self, other: Gamma) -> Tensor:
        mean_log = digamma(self.concentration) - log(self.rate)
        return other._log_normaliser() + other.rate * self.mean - (other.concentration - 1) * mean_log

    def entropy(self) -> Tensor:
        return self._cross_entropy(self)

    def _divergence_from(self, other: Gamma) -> Tensor:
        return self._cross_entropy(other) - self.entropy()


class Exponential(Gamma):
    """MindSpore's has other method names, and no `rsample`."""

    arg_constraints: ClassVar = {"rate": constraint_positive}

    def __init__(self, rate: Any, validate_args: bool | None = None) -> None:
        super().__init__(1.0, rate, validate_args)

    def cdf(self, value: Tensor) -> Tensor:
        return -expm1(-self.rate * value)

    def icdf(self, value: Tensor) -> Tensor:
        return -log1p(-value) / self.rate

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.icdf(_open_uniform(self._extended_shape(sample_shape), self.rate))


class Dirichlet(Distribution):
    """MindSpore has no such distribution."""

    arg_constraints: ClassVar = {"concentration": constraint_positive}
    support = constraint_simplex
    has_rsample = True

    def __init__(self, concentration: Tensor, validate_args: bool | None = None) -> None:
        self.concentration = concentration
        super().__init__(concentration.shape[:-1], concentration.shape[-1:], validate_args)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.concentration.sum(-1, True)

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.mean) / (self.concentration.sum(-1, True) + 1)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        draws = _gamma_draw(self.concentration, self._extended_shape(sample_shape))
        return mint.clamp(draws / draws.sum(-1, True), max=1 - 2.0**-24)

    def _log_normaliser(self) -> Tensor:
        return lgamma(self.concentration).sum(-1) - lgamma(self.concentration.sum(-1))

    def log_prob(self, value: Tensor) -> Tensor:
        return xlogy(self.concentration - 1, value).sum(-1) - self._log_normaliser()

    def _cross_entropy(self, other: Dirichlet) -> Tensor:
        mean_log = digamma(self.concentration) - digamma(self.concentration.sum(-1, True))
        return other._log_normaliser() - ((other.concentration - 1) * mean_log).sum(-1)

    def entropy(self) -> Tensor:
        return self._cross_entropy(self)

    def _divergence_from(self, other: Dirichlet) -> Tensor:
        return self._cross_entropy(other) - self.entropy()


class Beta(Distribution):
    """MindSpore's has other method names, and no `rsample`."""

    arg_constraints: ClassVar = {"concentration1": constraint_positive, "concentration0": constraint_positive}
    support = constraint_unit_interval
    has_rsample = True

    def __init__(self, concentration1: Any, concentration0: Any, validate_args: bool | None = None) -> None:
        self.concentration1, self.concentration0 = broadcast_all(concentration1, concentration0)
        self._dirichlet = Dirichlet(ops.stack([self.concentration1, self.concentration0], -1), False)
        super().__init__(self.concentration1.shape, validate_args=validate_args)

    @property
    def mean(self) -> Tensor:
        return self._dirichlet.mean[..., 0]

    @property
    def mode(self) -> Tensor:
        excess = mint.clamp(self._dirichlet.concentration - 1, min=0)
        return excess[..., 0] / excess.sum(-1)

    @property
    def variance(self) -> Tensor:
        return self._dirichlet.variance[..., 0]

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self._dirichlet.rsample(sample_shape)[..., 0]

    def log_prob(self, value: Tensor) -> Tensor:
        return self._dirichlet.log_prob(ops.stack([value, 1 - value], -1))

    def entropy(self) -> Tensor:
        return self._dirichlet.entropy()

    def _divergence_from(self, other: Beta) -> Tensor:
        return self._dirichlet._divergence_from(other._dirichlet)


class MultivariateNormal(Distribution):
    """MindSpore has no such distribution."""

    support = constraint_real_vector
    has_rsample = True

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if sum(matrix is not None for matrix in (covariance_matrix, precision_matrix, scale_tril)) != 1:
            raise ValueError("Give exactly one of covariance_matrix, precision_matrix and scale_tril")
        if scale_tril is None:
            scale_tril = cholesky(
                inverse(precision_matrix) if covariance_matrix is None else covariance_matrix
            )
        shape = np.broadcast_shapes(loc.shape[:-1], scale_tril.shape[:-2])
        self._factor = scale_tril
        self.loc = ops.broadcast_to(loc, shape + loc.shape[-1:])
        self.scale_tril = ops.broadcast_to(scale_tril, shape + scale_tril.shape[-2:])
        super().__init__(shape, loc.shape[-1:], validate_args)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return (self.scale_tril**2).sum(-1)

    @property
    def covariance_matrix(self) -> Tensor:
        return matmul(self.scale_tril, self.scale_tril.swapaxes(-1, -2))

    @property
    def precision_matrix(self) -> Tensor:
        return inverse(self.covariance_matrix)

    def _arguments(self) -> dict[str, Tensor]:
        return {"loc": self.loc, "scale_tril": self.scale_tril}

    def _half_log_determinant(self) -> Tensor:
        return log(ops.diagonal(self.scale_tril, 0, -2, -1)).sum(-1)

    def _whitened_square(self, columns: Tensor) -> Tensor:
        return (solve_triangular(self._factor, columns, upper=False) ** 2).sum((-2, -1))

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        noise = randn(self._extended_shape(sample_shape), dtype=self.loc.dtype)
        return self.loc + matmul(self._factor, noise.unsqueeze(-1)).squeeze(-1)

    def log_prob(self, value: Tensor) -> Tensor:
        distance = self._whitened_square((value - self.loc).unsqueeze(-1))
        return -0.5 * (distance + self.event_shape[0] * _LOG_TWO_PI) - self._half_log_determinant()

    def entropy(self) -> Tensor:
        return 0.5 * self.event_shape[0] * (1 + _LOG_TWO_PI) + self._half_log_determinant()

    def _divergence_from(self, other: MultivariateNormal) -> Tensor:
        return 0.5 * other._whitened_square(self._factor) - other.log_prob(self.loc) - self.entropy()
