"""What the standard optimizers share: the walk over the parameters, their state, and the checks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.internals import _stored_grad
from pt2ms.runtime.training.arrays import _as_arrays, _updating_weights, _write_back
from pt2ms.runtime.training.grad_mode import enable_grad
from pt2ms.runtime.training.optimizer import Optimizer

_NOT_NEGATIVE = ("lr", "eps", "weight_decay", "momentum", "alpha", "rho", "lr_decay", "momentum_decay")


class _ElementwiseOptimizer(Optimizer):
    """A subclass names its state in `_buffers` and `_counters`, and gives its formula in `_update`."""

    def _configure(self, params: Iterable[Any], arguments: dict[str, Any]) -> None:
        """`arguments` are the constructor's, which become the default options."""
        defaults = {name: arguments[name] for name in arguments if name not in ("self", "params")}
        for name in _NOT_NEGATIVE:
            if not float(defaults.get(name, 0)) >= 0:
                raise ValueError(f"Invalid {name}: {defaults[name]}")
        if not all(0 <= float(beta) < 1 for beta in defaults.get("betas", ())):
            raise ValueError(f"Invalid betas: {defaults['betas']}")
        if defaults["differentiable"]:
            raise NotImplementedError(f"{type(self).__name__}(differentiable=True)")
        Optimizer.__init__(self, params, defaults)

    def _buffers(self, options: Any) -> dict[str, float]:
        """The state that has the parameter's shape, with its first values."""
        raise NotImplementedError

    def _counters(self, options: Any) -> dict[str, float]:
        """The state that is one number, with its first values."""
        return {"step": 0.0}

    def _update(self, own: Any, gradient: Any, options: Any, library: Any) -> None:
        """Change `own.weight` and the state in `own`, never the gradient. `library` is NumPy or `ops`."""
        raise NotImplementedError

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for group in self.param_groups:  # An older checkpoint lacks the newer options.
            for name, default in self.defaults.items():
                group.setdefault(name, default)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = None
        if closure is not None:
            with enable_grad():
                loss = closure()
        with _updating_weights():
            for group in self.param_groups:
                options = SimpleNamespace(**{name: _plain_option(group[name]) for name in self.defaults})
                for parameter in group["params"]:
                    gradient = _stored_grad(parameter)
                    if gradient is not None:
                        self._step_one(parameter, gradient, options)
        return loss

    def _prepared_state(self, parameter: Tensor, options: Any) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """The buffers and the counters, made on first use."""
        buffers, counters = self._buffers(options), self._counters(options)
        state = self.state[parameter] if buffers or counters else {}
        for name, start in counters.items():
            if not isinstance(state.get(name), Tensor):  # Older checkpoints hold plain numbers.
                state[name] = Tensor(np.array(state.get(name, start), np.float32))
        for name, start in buffers.items():
            if state.get(name) is None:
                state[name] = ops.full(parameter.shape, float(start), dtype=parameter.dtype)
            elif state[name].shape != parameter.shape:
                raise RuntimeError(f"{name} has shape {state[name].shape}, its parameter {parameter.shape}")
        return {name: state[name] for name in buffers}, {name: state[name] for name in counters}

    def _step_one(self, parameter: Tensor, gradient: Tensor, options: Any) -> None:
        if parameter.dtype in (mindspore.complex64, mindspore.complex128):
            raise NotImplementedError(f"{type(self).__name__} cannot update a complex parameter")
        first = not any(value is not None for value in self.state.get(parameter, {}).values())
        tensors, counters = self._prepared_state(parameter, options)
        tensors["weight"] = parameter
        library, (gradient, *arrays) = _as_arrays([gradient, *tensors.values()])
        own = SimpleNamespace(first=first, **dict(zip(tensors, arrays)))
        vars(own).update((name, float(counter.asnumpy())) for name, counter in counters.items())
        if "step" in counters:
            own.step += 1
        self._update(own, -gradient if options.maximize else gradient, options, library)
        for (name, tensor), before in zip(tensors.items(), arrays):
            _write_back(tensor, before, getattr(own, name))
        for name in counters:
            self.state[parameter][name] = Tensor.from_numpy(np.array(getattr(own, name), np.float32))


def _plain_option(value: Any) -> Any:
    """Tensors and NumPy scalars would change the type of the arithmetic."""
    if isinstance(value, (tuple, list)):
        return [_plain_option(item) for item in value]
    return value.item() if isinstance(value, (Tensor, np.generic, np.ndarray)) else value


def _with_decay(own: Any, gradient: Any, options: Any) -> Any:
    """The gradient with the weight decay in it; a decoupled decay shrinks the weight instead."""
    if not options.weight_decay:
        return gradient
    if getattr(options, "decoupled_weight_decay", False):
        own.weight *= 1 - options.lr * options.weight_decay
        return gradient
    return gradient + own.weight * options.weight_decay


def _averaged(average: Any, value: Any, keep: float) -> Any:
    average *= keep
    average += value * (1 - keep)
    return average
