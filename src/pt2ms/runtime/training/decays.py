"""Schedulers that lower the learning rate as the epochs go by.

Most multiply the current rate, so that they can be chained and follow edits to `param_groups`.
"""

from __future__ import annotations

import collections
import math
import types
from collections.abc import Iterable
from typing import Any

from pt2ms.runtime.training.optimizer import Optimizer
from pt2ms.runtime.training.scheduler import LRScheduler, _per_group


def _callable_state(function: Any) -> dict[str, Any] | None:
    """A function is not saved, but the attributes of a callable object are."""
    return None if isinstance(function, (types.FunctionType, type(None))) else dict(vars(function))


class _FunctionScheduler(LRScheduler):
    def __init__(
        self, optimizer: Optimizer, lr_lambda: Any, last_epoch: int = -1, verbose: Any = False
    ) -> None:
        self.lr_lambdas = _per_group(optimizer, "lr_lambda", lr_lambda)
        super().__init__(optimizer, last_epoch)

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "lr_lambdas": [_callable_state(item) for item in self.lr_lambdas]}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict({**state_dict, "lr_lambdas": self.lr_lambdas})
        for function, state in zip(self.lr_lambdas, state_dict["lr_lambdas"]):
            if state is not None:
                vars(function).update(state)


class LambdaLR(_FunctionScheduler):
    """MindSpore's needs its own optimizers, and has no state dict."""

    def get_lr(self) -> list[Any]:
        return [base * factor(self.last_epoch) for base, factor in zip(self.base_lrs, self.lr_lambdas)]


class MultiplicativeLR(_FunctionScheduler):
    """MindSpore's needs its own optimizers, and has no state dict."""

    def get_lr(self) -> list[Any]:
        if self._is_initial:
            return self._rates()
        return [rate * factor(self.last_epoch) for rate, factor in zip(self._rates(), self.lr_lambdas)]


class _FactorScheduler(LRScheduler):
    def _step_factor(self) -> float:
        """This epoch's rate over the last one's."""
        raise NotImplementedError

    def _total_factor(self) -> float:
        """This epoch's rate over the initial one."""
        raise NotImplementedError

    def get_lr(self) -> list[Any]:
        return [rate * self._step_factor() for rate in self._rates()]

    def _get_closed_form_lr(self) -> list[Any]:
        return [base * self._total_factor() for base in self.base_lrs]


class StepLR(_FactorScheduler):
    """MindSpore's needs its own optimizers, and has no state dict."""

    def __init__(
        self,
        optimizer: Optimizer,
        step_size: int,
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: Any = False,
    ) -> None:
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def _step_factor(self) -> float:
        return self.gamma if self.last_epoch and self.last_epoch % self.step_size == 0 else 1

    def _total_factor(self) -> float:
        return self.gamma ** (self.last_epoch // self.step_size)


class MultiStepLR(_FactorScheduler):
    """MindSpore's needs its own optimizers, and has no state dict."""

    def __init__(
        self,
        optimizer: Optimizer,
        milestones: Iterable[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: Any = False,
    ) -> None:
        self.milestones, self.gamma = collections.Counter(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def _step_factor(self) -> float:
        return self.gamma ** self.milestones.get(self.last_epoch, 0)

    def _total_factor(self) -> float:
        return self.gamma ** sum(times for at, times in self.milestones.items() if at <= self.last_epoch)


class ExponentialLR(_FactorScheduler):
    """MindSpore's needs its own optimizers, and has no state dict."""

    def __init__(
        self, optimizer: Optimizer, gamma: float, last_epoch: int = -1, verbose: Any = False
    ) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def _step_factor(self) -> float:
        return 1 if self._is_initial else self.gamma

    def _total_factor(self) -> float:
        return self.gamma**self.last_epoch


class ConstantLR(_FactorScheduler):
    """MindSpore's needs its own optimizers, and has no state dict."""

    def __init__(
        self,
        optimizer: Optimizer,
        factor: float = 1.0 / 3,
        total_iters: int = 5,
        last_epoch: int = -1,
        verbose: Any = False,
    ) -> None:
        if not 0 <= factor <= 1:
            raise ValueError(f"the factor must lie between 0 and 1, not at {factor}")
        self.factor, self.total_iters = factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _step_factor(self) -> float:
        if self.last_epoch == 0:
            return self.factor
        return 1 / self.factor if self.last_epoch == self.total_iters else 1

    def _total_factor(self) -> float:
        return self.factor if self.last_epoch < self.total_iters else 1


class LinearLR(_FactorScheduler):
    """MindSpore's needs its own optimizers, and has no state dict."""

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1.0 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
        verbose: Any = False,
    ) -> None:
        if not (0 < start_factor <= 1 and 0 <= end_factor <= 1):
            raise ValueError(f"the factors must lie between 0 and 1, not at {start_factor} and {end_factor}")
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor_at(self, epoch: int) -> float:
        done = min(epoch, self.total_iters) / self.total_iters
        return self.start_factor + (self.end_factor - self.start_factor) * done

    def _step_factor(self) -> float:
        if self.last_epoch == 0:
            return self.start_factor
        if self._is_initial or self.last_epoch > self.total_iters:
            return 1
        return self._total_factor() / self._factor_at(self.last_epoch - 1)

    def _total_factor(self) -> float:
        return self._factor_at(self.last_epoch)


class PolynomialLR(_FactorScheduler):
    """MindSpore's needs its own optimizers, and has no state dict."""

    def __init__(
        self,
        optimizer: Optimizer,
        total_iters: int = 5,
        power: float = 1.0,
        last_epoch: int = -1,
        verbose: Any = False,
    ) -> None:
        self.total_iters, self.power = total_iters, power
        super().__init__(optimizer, last_epoch)

    def _step_factor(self) -> float:
        left = self.total_iters - self.last_epoch
        return 1 if self._is_initial or left < 0 else math.pow(left / (left + 1), self.power)

    def _total_factor(self) -> float:
        return math.pow(max(self.total_iters - self.last_epoch, 0) / self.total_iters, self.power)
