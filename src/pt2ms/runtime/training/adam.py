"""Adam and its variants."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from pt2ms.runtime.training.stepping import _averaged, _ElementwiseOptimizer, _with_decay


class _MomentOptimizer(_ElementwiseOptimizer):
    def _buffers(self, options: Any) -> dict[str, float]:
        return {"exp_avg": 0, "exp_avg_sq": 0}

    @staticmethod
    def _update_moments(own: Any, gradient: Any, options: Any) -> Any:
        """Returns the gradient that went into them."""
        gradient = _with_decay(own, gradient, options)
        own.exp_avg = _averaged(own.exp_avg, gradient, options.betas[0])
        own.exp_avg_sq = _averaged(own.exp_avg_sq, gradient * gradient, options.betas[1])
        return gradient


class Adam(_MomentOptimizer):
    """MindSpore's adds epsilon before the bias correction, and `mint.optim.Adam` never updates on CPU."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        self._configure(params, locals())

    def _buffers(self, options: Any) -> dict[str, float]:
        return {**super()._buffers(options), **({"max_exp_avg_sq": 0} if options.amsgrad else {})}

    def _update(self, own: Any, gradient: Any, options: Any, library: Any) -> None:
        self._update_moments(own, gradient, options)
        variance = own.exp_avg_sq
        if options.amsgrad:
            variance = own.max_exp_avg_sq = library.maximum(own.max_exp_avg_sq, variance)
        # Both bias corrections are moved onto numbers, which spares two passes over the array.
        correction = math.sqrt(1 - options.betas[1] ** own.step)
        deviation = library.sqrt(variance)
        deviation += options.eps * correction
        change = own.exp_avg / deviation
        change *= options.lr * correction / (1 - options.betas[0] ** own.step)
        own.weight -= change


class AdamW(Adam):
    """`nn.AdamWeightDecay` has no bias correction, and `mint.optim.AdamW` has no CPU kernel."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        self._configure(params, {**locals(), "decoupled_weight_decay": True})

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for group in self.param_groups:
            group["decoupled_weight_decay"] = True


class NAdam(_MomentOptimizer):
    """MindSpore's has no `step`, and counts one step for all parameters."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum_decay: float = 4e-3,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
    ) -> None:
        self._configure(params, locals())

    def _counters(self, options: Any) -> dict[str, float]:
        return {"step": 0, "mu_product": 1}

    def _update(self, own: Any, gradient: Any, options: Any, library: Any) -> None:
        gradient = self._update_moments(own, gradient, options)
        now, coming = (
            options.betas[0] * (1 - 0.96 ** (step * options.momentum_decay) / 2)
            for step in (own.step, own.step + 1)
        )
        own.mu_product *= now
        ahead = gradient * ((1 - now) / (1 - own.mu_product))
        ahead += own.exp_avg * (coming / (1 - own.mu_product * coming))
        deviation = library.sqrt(own.exp_avg_sq / (1 - options.betas[1] ** own.step))
        own.weight -= ahead / (deviation + options.eps) * options.lr


class RAdam(_MomentOptimizer):
    """MindSpore's has no `step`, and counts one step for all parameters."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
    ) -> None:
        self._configure(params, locals())

    def _update(self, own: Any, gradient: Any, options: Any, library: Any) -> None:
        self._update_moments(own, gradient, options)
        change = own.exp_avg * (options.lr / (1 - options.betas[0] ** own.step))
        faded = options.betas[1] ** own.step
        longest = 2 / (1 - options.betas[1]) - 1
        length = longest - 2 * own.step * faded / (1 - faded)
        if length > 5:  # Before that, the average is too short to estimate a variance.
            rectified = (length - 4) * (length - 2) * longest / ((longest - 4) * (longest - 2) * length)
            change *= math.sqrt(rectified * (1 - faded)) / (library.sqrt(own.exp_avg_sq) + options.eps)
        own.weight -= change


class Adamax(_ElementwiseOptimizer):
    """MindSpore's has no `step`, and counts one step for all parameters."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        self._configure(params, locals())

    def _buffers(self, options: Any) -> dict[str, float]:
        return {"exp_avg": 0, "exp_inf": 0}

    def _update(self, own: Any, gradient: Any, options: Any, library: Any) -> None:
        gradient = _with_decay(own, gradient, options)
        own.exp_avg = _averaged(own.exp_avg, gradient, options.betas[0])
        own.exp_inf = library.maximum(own.exp_inf * options.betas[1], abs(gradient) + options.eps)
        own.weight -= own.exp_avg / own.exp_inf * (options.lr / (1 - options.betas[0] ** own.step))
