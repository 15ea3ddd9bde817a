"""L-BFGS."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from mindspore import Tensor

from pt2ms.runtime.internals import _stored_grad
from pt2ms.runtime.tensor.writes import write
from pt2ms.runtime.training.grad_mode import enable_grad, no_grad
from pt2ms.runtime.training.optimizer import Optimizer


class _Trial(NamedTuple):
    """A point along the search direction."""

    length: float
    loss: float
    slope: float
    gradient: Any


def _cubic_minimum(one: _Trial, other: _Trial, low: float, high: float) -> float:
    """The lowest point within the bounds of the cubic that fits both trials, or else the middle."""
    one, other = sorted((one, other), key=lambda trial: trial.length)
    bend = one.slope + other.slope - 3 * (one.loss - other.loss) / (one.length - other.length)
    square = bend * bend - one.slope * other.slope
    if not square >= 0 or other.slope - one.slope + 2 * math.sqrt(square) == 0:
        return (low + high) / 2
    root = math.sqrt(square)
    share = (other.slope + root - bend) / (other.slope - one.slope + 2 * root)
    return min(max(other.length - (other.length - one.length) * share, low), high)


def _wolfe_search(
    measure: Callable[[float], _Trial], start: _Trial, length: float, reach: float, budget: int
) -> _Trial:
    """A step that meets the strong Wolfe conditions: Nocedal and Wright's algorithms 3.5 and 3.6."""

    def too_high(trial: _Trial) -> bool:
        return trial.loss > start.loss + 1e-4 * trial.length * start.slope

    def flat(trial: _Trial) -> bool:
        return abs(trial.slope) <= -0.9 * start.slope

    last, trial, used = start, measure(length), 0
    while used < budget:
        if too_high(trial) or (used > 1 and trial.loss >= last.loss):
            break
        if flat(trial):
            return trial
        if trial.slope >= 0:
            break
        nearest = trial.length + 0.01 * (trial.length - last.length)
        last, trial, used = trial, measure(_cubic_minimum(last, trial, nearest, trial.length * 10)), used + 1
    else:
        last = start
    best, worst = (last, trial) if last.loss <= trial.loss else (trial, last)
    crowded = False
    while used < budget and abs(best.length - worst.length) * reach >= 1e-9:
        low, high = sorted((best.length, worst.length))
        length, margin = _cubic_minimum(best, worst, low, high), 0.1 * (high - low)
        # A second trial close to an end would hardly shrink the bracket.
        near_end = min(high - length, length - low) < margin
        if near_end and (crowded or not low < length < high):
            length, near_end = high - margin if high - length < length - low else low + margin, False
        trial, used, crowded = measure(length), used + 1, near_end
        if too_high(trial) or trial.loss >= best.loss:
            best, worst = (best, trial) if best.loss <= trial.loss else (trial, best)
        elif flat(trial):
            return trial
        else:
            best, worst = trial, best if trial.slope * (worst.length - best.length) >= 0 else worst
    return best


class LBFGS(Optimizer):
    """MindSpore has no such optimizer."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:
        if line_search_fn not in (None, "strong_wolfe"):
            raise ValueError(f"the only line search is 'strong_wolfe', not {line_search_fn!r}")
        defaults = {
            "lr": lr,
            "max_iter": max_iter,
            "max_eval": max_iter * 5 // 4 if max_eval is None else max_eval,
        }
        defaults.update(tolerance_grad=tolerance_grad, tolerance_change=tolerance_change)
        super().__init__(params, {**defaults, "history_size": history_size, "line_search_fn": line_search_fn})
        if len(self.param_groups) != 1:
            raise ValueError("LBFGS takes one parameter group")

    def _position(self) -> Any:
        return np.concatenate([parameter.asnumpy().ravel() for parameter in self._parameters()])

    def _move_to(self, position: Any) -> None:
        with no_grad():
            for parameter in self._parameters():
                write(parameter, Tensor(position[: parameter.size].reshape(parameter.shape)))
                position = position[parameter.size :]

    def _evaluate(self, closure: Callable[[], Any], state: dict[str, Any]) -> tuple[Any, Any]:
        with enable_grad():
            loss = closure()
        state["func_evals"] += 1
        gradients = [(_stored_grad(item), item) for item in self._parameters()]
        parts = [np.zeros_like(item.asnumpy()) if own is None else own.asnumpy() for own, item in gradients]
        return loss, np.concatenate([part.ravel() for part in parts])

    def _direction(self, gradient: Any, state: dict[str, Any]) -> Any:
        """The two-loop recursion, over the history with the last step added to it."""
        if state["n_iter"] == 1:
            state.update(old_dirs=[], old_stps=[], ro=[], H_diag=1)
            return -gradient
        change, moved = gradient - state["prev_flat_grad"].asnumpy(), state["d"].asnumpy() * float(state["t"])
        curvature = float(change @ moved)
        if curvature > 1e-10:
            for name, item in (
                ("old_dirs", Tensor(change)),
                ("old_stps", Tensor(moved)),
                ("ro", 1 / curvature),
            ):
                state[name] = [*state[name], item][-self.param_groups[0]["history_size"] :]
            state["H_diag"] = curvature / float(change @ change)
        history = [
            (changed.asnumpy(), stepped.asnumpy(), float(inverse))
            for changed, stepped, inverse in zip(state["old_dirs"], state["old_stps"], state["ro"])
        ]
        direction, shares = -gradient, []
        for change, moved, inverse in reversed(history):
            shares.append(float(moved @ direction) * inverse)
            direction -= shares[-1] * change
        direction *= float(state["H_diag"])
        for (change, moved, inverse), share in zip(history, reversed(shares)):
            direction += (share - float(change @ direction) * inverse) * moved
        return direction

    def _advance(
        self, closure: Any, state: Any, start: _Trial, direction: Any, length: float, left: int
    ) -> _Trial:
        origin = self._position()

        def measure(distance: float) -> _Trial:
            self._move_to(origin + distance * direction)
            loss, gradient = self._evaluate(closure, state)
            return _Trial(distance, float(loss), float(gradient @ direction), gradient)

        if self.param_groups[0]["line_search_fn"] is None:
            return measure(length)
        found = _wolfe_search(measure, start, length, float(abs(direction).max()), left)
        self._move_to(origin + found.length * direction)
        return found

    def step(self, closure: Callable[[], Any]) -> Any:  # type: ignore[override]
        options = self.param_groups[0]
        state = self.state[options["params"][0]]
        last_evaluation = state.setdefault("func_evals", 0) + options["max_eval"]
        state.setdefault("n_iter", 0)
        first_loss, gradient = self._evaluate(closure, state)
        loss = float(first_loss)
        for left in reversed(range(options["max_iter"])):
            if abs(gradient).max() <= options["tolerance_grad"]:
                break
            state["n_iter"] += 1
            direction = self._direction(gradient, state)
            length = float(options["lr"]) * (
                min(1, 1 / float(abs(gradient).sum())) if state["n_iter"] == 1 else 1
            )
            state.update(prev_flat_grad=Tensor(gradient), prev_loss=loss, d=Tensor(direction), t=length)
            start = _Trial(0.0, loss, float(gradient @ direction), gradient)
            if start.slope > -options["tolerance_change"]:
                break
            if not left and options["line_search_fn"] is None:  # The next `step` evaluates this point.
                self._move_to(self._position() + length * direction)
                break
            found = self._advance(
                closure, state, start, direction, length, last_evaluation - state["func_evals"]
            )
            state["t"], loss, gradient = found.length, found.loss, found.gradient
            progress = min(float(abs(direction).max()) * found.length, abs(loss - start.loss))
            if state["func_evals"] >= last_evaluation or progress <= options["tolerance_change"]:
                break
        return first_loss
