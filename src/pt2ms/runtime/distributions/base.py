"""The base of `torch.distributions`, its constraints, and the table of KL divergences."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import mindspore
import numpy as np
from mindspore import Tensor, ops


class Constraint:
    """MindSpore's distributions have no constraints."""

    def __init__(self, check: Callable[[Tensor], Tensor] | None = None) -> None:
        self._check = check

    def check(self, value: Tensor) -> Tensor:
        if self._check is None:
            raise NotImplementedError
        return self._check(value)


constraint_real = Constraint(lambda value: value == value)
constraint_positive = Constraint(lambda value: value > 0)
constraint_nonnegative = Constraint(lambda value: value >= 0)
constraint_unit_interval = Constraint(lambda value: (value >= 0) & (value <= 1))
constraint_boolean = Constraint(lambda value: (value == 0) | (value == 1))
constraint_real_vector = Constraint(lambda value: (value == value).all(-1))
constraint_simplex = Constraint(lambda value: (value >= 0).all(-1) & ((value.sum(-1) - 1).abs() < 1e-6))


def broadcast_all(*values: Any) -> tuple[Tensor, ...]:
    """MindSpore has no such function."""
    dtype = next((value.dtype for value in values if isinstance(value, Tensor)), mindspore.float32)
    tensors = [value if isinstance(value, Tensor) else Tensor(float(value), dtype) for value in values]
    shape = np.broadcast_shapes(*[tensor.shape for tensor in tensors])
    return tuple(tensor if tensor.shape == shape else ops.broadcast_to(tensor, shape) for tensor in tensors)


def _sum_of_last(value: Tensor, count: int) -> Tensor:
    return value.sum(tuple(range(-count, 0))) if count else value


class Distribution:
    """MindSpore's distributions are cells, with other method names, and no `rsample`."""

    arg_constraints: ClassVar[dict[str, Constraint]] = {}
    has_rsample = False
    has_enumerate_support = False
    _validate_args = True

    def __init__(
        self, batch_shape: Any = (), event_shape: Any = (), validate_args: bool | None = None
    ) -> None:
        self._batch_shape, self._event_shape = tuple(batch_shape), tuple(event_shape)
        if validate_args is not None:
            self._validate_args = validate_args
        for name, constraint in self.arg_constraints.items() if self._validate_args else ():
            if name in vars(self) and not constraint.check(vars(self)[name]).asnumpy().all():
                raise ValueError(f"{type(self).__name__} got an invalid {name}: {vars(self)[name]}")

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        Distribution._validate_args = value

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return self._batch_shape

    @property
    def event_shape(self) -> tuple[int, ...]:
        return self._event_shape

    @property
    def variance(self) -> Tensor:
        raise NotImplementedError

    @property
    def stddev(self) -> Tensor:
        return ops.sqrt(self.variance)

    def _extended_shape(self, sample_shape: Any = ()) -> tuple[int, ...]:
        return (*map(int, sample_shape), *self._batch_shape, *self._event_shape)

    def _arguments(self) -> dict[str, Tensor]:
        """The tensors that make an equal distribution, by keyword."""
        return {name: getattr(self, name) for name in self.arg_constraints}

    def expand(self, batch_shape: Any) -> Distribution:
        rank, shape = len(self._batch_shape), tuple(batch_shape)
        arguments = self._arguments().items()
        return type(self)(**{name: ops.broadcast_to(t, shape + t.shape[rank:]) for name, t in arguments})

    def sample(self, sample_shape: Any = ()) -> Tensor:
        return ops.stop_gradient(self.rsample(sample_shape))

    def sample_n(self, n: int) -> Tensor:
        return self.sample((n,))

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        raise NotImplementedError

    def log_prob(self, value: Tensor) -> Tensor:
        raise NotImplementedError

    def entropy(self) -> Tensor:
        raise NotImplementedError

    def perplexity(self) -> Tensor:
        return ops.exp(self.entropy())

    def _divergence_from(self, other: Any) -> Tensor:
        """The KL divergence to another distribution of the same class."""
        raise NotImplementedError(f"No KL divergence is known for {type(self).__name__}")


class Independent(Distribution):
    """MindSpore has no such distribution."""

    def __init__(
        self, base_distribution: Any, reinterpreted_batch_ndims: int, validate_args: Any = None
    ) -> None:
        kept = len(base_distribution.batch_shape) - reinterpreted_batch_ndims
        if kept < 0:
            raise ValueError(f"The batch shape {base_distribution.batch_shape} has too few dimensions")
        self.base_dist, self.reinterpreted_batch_ndims = base_distribution, reinterpreted_batch_ndims
        self.has_rsample = base_distribution.has_rsample
        shape = base_distribution.batch_shape + base_distribution.event_shape
        super().__init__(shape[:kept], shape[kept:], validate_args)

    @property
    def mean(self) -> Tensor:
        return self.base_dist.mean

    @property
    def mode(self) -> Tensor:
        return self.base_dist.mode

    @property
    def variance(self) -> Tensor:
        return self.base_dist.variance

    def expand(self, batch_shape: Any) -> Independent:
        count = self.reinterpreted_batch_ndims
        return Independent(self.base_dist.expand((*batch_shape, *self.event_shape[:count])), count)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return _sum_of_last(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self) -> Tensor:
        return _sum_of_last(self.base_dist.entropy(), self.reinterpreted_batch_ndims)

    def _divergence_from(self, other: Independent) -> Tensor:
        if self.reinterpreted_batch_ndims != other.reinterpreted_batch_ndims:
            raise NotImplementedError("The distributions differ in reinterpreted_batch_ndims")
        return _sum_of_last(kl_divergence(self.base_dist, other.base_dist), self.reinterpreted_batch_ndims)


_REGISTERED_DIVERGENCES: dict[tuple[type, type], Callable[..., Tensor]] = {}


def register_kl(type_p: type, type_q: type) -> Callable[..., Any]:
    """MindSpore has no table of divergences."""

    def register(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
        _REGISTERED_DIVERGENCES[type_p, type_q] = function
        return function

    return register


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """MindSpore's `kl_loss` takes the other distribution's name and arguments."""
    for first in type(p).__mro__:
        for second in type(q).__mro__:
            if (first, second) in _REGISTERED_DIVERGENCES:
                return _REGISTERED_DIVERGENCES[first, second](p, q)
            if first is second and first is not Distribution and "_divergence_from" in vars(first):
                return p._divergence_from(q)
    raise NotImplementedError(f"No KL divergence is known for {type(p).__name__} and {type(q).__name__}")
