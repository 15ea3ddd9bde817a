"""Gradient descent, and the optimizers that scale it by the history of the gradients."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pt2ms.runtime.training.stepping import _averaged, _ElementwiseOptimizer, _with_decay


class SGD(_ElementwiseOptimizer):
    """MindSpore's has no `step`, and `mint.optim.SGD` silently never updates on CPU."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        if nesterov and (momentum <= 0 or dampening != 0):
            raise ValueError("Nesterov momentum requires a momentum and zero dampening")
        self._configure(params, locals())

    def _counters(self, options: Any) -> dict[str, float]:
        return {}

    def _buffers(self, options: Any) -> dict[str, float]:
        return {"momentum_buffer": 0} if options.momentum else {}

    def _update(self, own: Any, gradient: Any, options: Any, library: Any) -> None:
        gradient = _with_decay(own, gradient, options)
        if options.momentum:
            own.momentum_buffer *= options.momentum
            damped = options.dampening and not own.first
            own.momentum_buffer += gradient * (1 - options.dampening) if damped else gradient
            velocity = own.momentum_buffer
            gradient = gradient + velocity * options.momentum if options.nesterov else velocity
        own.weight -= gradient * options.lr


class RMSprop(_ElementwiseOptimizer):
    """MindSpore's has no `step`, and `nn.RMSProp` adds epsilon inside the root."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        self._configure(params, locals())

    def _buffers(self, options: Any) -> dict[str, float]:
        used = {"square_avg": True, "momentum_buffer": options.momentum > 0, "grad_avg": options.centered}
        return {name: 0 for name in used if used[name]}

    def _update(self, own: Any, gradient: Any, options: Any, library: Any) -> None:
        gradient = _with_decay(own, gradient, options)
        variance = own.square_avg = _averaged(own.square_avg, gradient * gradient, options.alpha)
        if options.centered:
            own.grad_avg = _averaged(own.grad_avg, gradient, options.alpha)
            variance = variance - own.grad_avg * own.grad_avg
        change = gradient / (library.sqrt(variance) + options.eps)
        if options.momentum > 0:
            change = own.momentum_buffer = own.momentum_buffer * options.momentum + change
        own.weight -= change * options.lr


class Adagrad(_ElementwiseOptimizer):
    """MindSpore's has no `step`, and `nn.Adagrad` starts from another sum."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        self._configure(params, locals())
        for parameter in self._parameters():
            self._prepared_state(parameter, None)

    def _buffers(self, options: Any) -> dict[str, float]:
        return {"sum": self.defaults["initial_accumulator_value"]}

    def _update(self, own: Any, gradient: Any, options: Any, library: Any) -> None:
        gradient = _with_decay(own, gradient, options)
        own.sum += gradient * gradient
        rate = options.lr / (1 + (own.step - 1) * options.lr_decay)
        own.weight -= gradient / (library.sqrt(own.sum) + options.eps) * rate


class Adadelta(_ElementwiseOptimizer):
    """MindSpore's has no `step`, and cannot load its own state dict."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        capturable: bool = False,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        self._configure(params, locals())

    def _buffers(self, options: Any) -> dict[str, float]:
        return {"square_avg": 0, "acc_delta": 0}

    def _update(self, own: Any, gradient: Any, options: Any, library: Any) -> None:
        gradient = _with_decay(own, gradient, options)
        own.square_avg = _averaged(own.square_avg, gradient * gradient, options.rho)
        change = library.sqrt((own.acc_delta + options.eps) / (own.square_avg + options.eps)) * gradient
        own.acc_delta = _averaged(own.acc_delta, change * change, options.rho)
        own.weight -= change * options.lr


class ASGD(_ElementwiseOptimizer):
    """MindSpore's has no `step`, and cannot load its own state dict."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        self._configure(params, locals())

    def _counters(self, options: Any) -> dict[str, float]:
        return {"step": 0, "eta": options.lr, "mu": 1}

    def _buffers(self, options: Any) -> dict[str, float]:
        return {"ax": 0}

    def _update(self, own: Any, gradient: Any, options: Any, library: Any) -> None:
        gradient = _with_decay(own, gradient, options)
        own.weight = own.weight * (1 - options.lambd * own.eta) - gradient * own.eta
        own.ax = _averaged(own.ax, own.weight, 1 - own.mu)
        own.eta = options.lr / (1 + options.lambd * options.lr * own.step) ** options.alpha
        own.mu = 1 / max(1, own.step - options.t0)


class Rprop(_ElementwiseOptimizer):
    """MindSpore's has no `step`, and cannot load its own state dict."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50),
        *,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        if not 0 < etas[0] < 1 < etas[1]:
            raise ValueError(f"Invalid etas: {etas}")
        self._configure(params, locals())

    def _buffers(self, options: Any) -> dict[str, float]:
        return {"prev": 0, "step_size": options.lr}

    def _update(self, own: Any, gradient: Any, options: Any, library: Any) -> None:
        agreement, size = gradient * own.prev, own.step_size
        size = library.where(agreement > 0, size * options.etas[1], size)
        own.step_size = library.where(agreement < 0, size * options.etas[0], size).clip(*options.step_sizes)
        own.prev = gradient * (agreement >= 0)
        own.weight -= library.sign(own.prev) * own.step_size
