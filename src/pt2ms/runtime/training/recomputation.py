"""Activation checkpointing: results are computed again in the backward pass instead of being kept."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable
from typing import Any

import mindspore
from mindspore import Tensor, ops

from pt2ms.runtime.internals import _COMPILING, _is_recording, _switch_tape
from pt2ms.runtime.training.grad_mode import enable_grad, no_grad
from pt2ms.runtime.training.gradients import requires_grad, requires_grad_
from pt2ms.runtime.training.seeds import _restore_rng, _snapshot_rng, fork_rng


class _Recomputation:
    """Stands in for the tensors that a function's operations save, and makes them again on demand."""

    def __init__(self, run: Callable[[], Any], context: Any, preserve_rng_state: bool) -> None:
        self.run, self.context = run, context
        self.random_state = _snapshot_rng() if preserve_rng_state else None
        self.count = 0
        self.remade: dict[int, Tensor] = {}

    def pack(self, tensor: Tensor) -> int:
        self.count += 1
        return self.count - 1

    def unpack(self, number: int) -> Tensor:
        if number not in self.remade:
            self.remade = dict(enumerate(self._saved_again()))
        return self.remade.pop(number)

    def _saved_again(self) -> list[Tensor]:
        saved: list[Tensor] = []

        def keep(tensor: Tensor) -> int:
            saved.append(tensor.data)
            return len(saved) - 1

        collect = mindspore.saved_tensors_hooks(keep, saved.__getitem__)
        recording = _switch_tape(True)
        try:
            with fork_rng(enabled=self.random_state is not None), enable_grad(), self.context, collect:
                if self.random_state is not None:
                    _restore_rng(*self.random_state)
                self.run()
        finally:
            _switch_tape(recording)
        if len(saved) < self.count:
            raise RuntimeError("checkpoint: the function did something else when it was run again")
        return saved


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
    """`mindspore.recompute` draws other dropout masks the second time, and leaks a result on every step."""
    if _COMPILING:  # @jit.cond: True
        return function(*args, **kwargs)
    if not _is_recording():
        return function(*args, **kwargs)
    reentrant = use_reentrant or use_reentrant is None
    if reentrant and not any(isinstance(value, Tensor) and requires_grad(value) for value in args):
        warnings.warn("no input of checkpoint requires a gradient, so its weights get none", stacklevel=2)
        with no_grad():
            return function(*args, **kwargs)
    first, second = context_fn() if context_fn else (contextlib.nullcontext(), contextlib.nullcontext())
    again = _Recomputation(lambda: function(*args, **kwargs), second, preserve_rng_state)
    with first, mindspore.saved_tensors_hooks(again.pack, again.unpack):
        return function(*args, **kwargs)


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
