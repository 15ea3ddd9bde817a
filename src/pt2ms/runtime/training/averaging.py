"""Averages of a model's weights over the course of training."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

from mindspore import Tensor, nn, ops

from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.nn.cells import modules
from pt2ms.runtime.nn.parameters import deepcopy
from pt2ms.runtime.tensor.writes import write
from pt2ms.runtime.training.cycles import _cosine_between, _line_between
from pt2ms.runtime.training.grad_mode import no_grad
from pt2ms.runtime.training.optimizer import Optimizer
from pt2ms.runtime.training.scheduler import LRScheduler, _per_group


def _running_mean(average: Tensor, current: Tensor, count: Any) -> Tensor:
    return average + (current - average) / (int(count) + 1)


def _update_each(formula: Callable[..., Tensor], averages: Any, currents: Any, count: Any) -> None:
    for average, current in zip(averages, currents):
        write(average, formula(average, current, count))


def get_ema_avg_fn(decay: float = 0.999) -> Callable[..., Tensor]:
    """MindSpore has no weight averaging."""
    if not 0 <= decay <= 1:
        raise ValueError(f"the decay must lie between 0 and 1, not at {decay}")
    return lambda average, current, count: average * decay + current * (1 - decay)


def get_ema_multi_avg_fn(decay: float = 0.999) -> Callable[..., None]:
    """MindSpore has no weight averaging."""
    return functools.partial(_update_each, get_ema_avg_fn(decay))


class AveragedModel(Layer):
    """MindSpore has no weight averaging."""

    def __init__(
        self,
        model: nn.Cell,
        device: Any = None,
        avg_fn: Any = None,
        multi_avg_fn: Any = None,
        use_buffers: bool = False,
    ) -> None:
        super().__init__()
        self.module = deepcopy(model)
        self.register_buffer("n_averaged", Tensor(0))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def construct(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)

    def update_parameters(self, model: nn.Cell) -> None:
        averages, currents = (
            [ops.stop_gradient(item) for item in (*cell.get_parameters(), *cell.buffers())]
            for cell in (self.module, model)
        )
        weights = len(averages) if self.use_buffers else len(list(model.get_parameters()))
        averaged = weights if int(self.n_averaged) else 0
        update = self.multi_avg_fn or functools.partial(_update_each, self.avg_fn or _running_mean)
        with no_grad():
            if averaged:
                update(averages[:averaged], currents[:averaged], self.n_averaged)
            for average, current in zip(averages[averaged:], currents[averaged:]):
                write(average, current)
            write(self.n_averaged, self.n_averaged + 1)


def update_bn(loader: Iterable[Any], model: nn.Cell, device: Any = None) -> None:
    """MindSpore has no such function."""
    norms = [cell for cell in modules(model) if any("BatchNorm" in c.__name__ for c in type(cell).__mro__)]
    if not norms:
        return
    momenta, was_training = [norm.momentum for norm in norms], model.training
    with no_grad():
        for norm in norms:
            norm.reset_running_stats()
            norm.momentum = None
        model.set_train(True)
        for batch in loader:
            model(batch[0] if isinstance(batch, (list, tuple)) else batch)
    for norm, momentum in zip(norms, momenta):
        norm.momentum = momentum
    model.set_train(was_training)


class SWALR(LRScheduler):
    """MindSpore has no such scheduler."""

    def __init__(
        self,
        optimizer: Optimizer,
        swa_lr: Any,
        anneal_epochs: int = 10,
        anneal_strategy: str = "cos",
        last_epoch: int = -1,
    ) -> None:
        if anneal_strategy not in ("cos", "linear") or anneal_epochs < 0:
            raise ValueError(f"invalid anneal_strategy {anneal_strategy!r} or anneal_epochs {anneal_epochs}")
        for group, rate in zip(optimizer.param_groups, _per_group(optimizer, "swa_lr", swa_lr)):
            group["swa_lr"] = rate
        self._anneal_strategy, self.anneal_epochs = anneal_strategy, anneal_epochs
        super().__init__(optimizer, last_epoch)

    def _share_left(self, step: int) -> float:
        """Of the first distance to `swa_lr`."""
        between = _cosine_between if self._anneal_strategy == "cos" else _line_between
        return between(1, 0, min(max(step, 0) / self.anneal_epochs, 1)) if self.anneal_epochs else 0

    def get_lr(self) -> list[Any]:
        now, before = self._share_left(self._step_count - 1), self._share_left(self._step_count - 2)
        kept = now / before if before else 0
        return [_line_between(group["swa_lr"], group["lr"], kept) for group in self.optimizer.param_groups]
