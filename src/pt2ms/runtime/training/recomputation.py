"""Activation checkpointing: results are computed again in the backward pass instead of being kept."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable
from typing import Any

import mindspore
from mindspore import Tensor, ops

from pt2ms.runtime.internals import _COMPILING, _is_recording
from pt2ms.runtime.training.grad_mode import no_grad
from pt2ms.runtime.training.gradients import requires_grad, requires_grad_
from pt2ms.runtime.training.seeds import _restore_rng, _snapshot_rng, fork_rng

# From 2.9 on, the second run is cut short by an exception, which some operations do not survive.
_TO_THE_END = {} if mindspore.__version__.startswith("2.8.") else {"early_stop": False}


def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    context_fn: Any = None,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    preserve_rng_state: bool = True,
    **kwargs: Any,
) -> Any:
    """`mindspore.recompute` draws new dropout masks the second time, which makes the gradients wrong."""
    if _COMPILING:  # @jit.cond: True
        return function(*args, **kwargs)
    if not _is_recording():
        return function(*args, **kwargs)
    reentrant = use_reentrant or use_reentrant is None
    if reentrant and not any(isinstance(value, Tensor) and requires_grad(value) for value in args):
        warnings.warn("no input of checkpoint requires a gradient, so its weights get none", stacklevel=2)
        with no_grad():
            return function(*args, **kwargs)
    state = _snapshot_rng() if preserve_rng_state else None
    contexts = list(context_fn()) if context_fn else [contextlib.nullcontext(), contextlib.nullcontext()]
    runs = 0

    def run(*inputs: Any) -> Any:
        nonlocal runs
        again = runs > 0
        runs += 1
        with fork_rng(enabled=again and state is not None), contexts[again]:
            if again and state is not None:
                _restore_rng(*state)
            return function(*inputs, **kwargs)

    return mindspore.recompute(run, *args, use_reentrant=False, **_TO_THE_END)


def checkpoint_sequential(
    functions: Any, segments: int, input: Any, use_reentrant: bool | None = None, **kwargs: Any
) -> Any:
    """MindSpore has no such function."""
    steps = list(functions)
    length = len(steps) // segments
    last = length * (segments - 1)

    def chain(start: int, end: int) -> Callable[[Any], Any]:
        def run(value: Any) -> Any:
            for step in steps[start:end]:
                value = step(value)
            return value

        return run

    for start in range(0, last, length):
        input = checkpoint(chain(start, start + length), input, use_reentrant=use_reentrant, **kwargs)
    return chain(last, len(steps))(input)


def detach_variable(inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """MindSpore has no such function."""
    return tuple(
        requires_grad_(ops.stop_gradient(value), requires_grad(value)) if isinstance(value, Tensor) else value
        for value in inputs
    )
