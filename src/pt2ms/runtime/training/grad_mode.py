"""Turning gradients off and on."""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any

import mindspore

from pt2ms.runtime.internals import _COMPILING, _grad_enabled, _switch_grad


class _Scope:
    """A context manager that also decorates functions and generators."""

    def __enter__(self) -> Any:
        raise NotImplementedError

    def __exit__(self, *exception: object) -> None:
        raise NotImplementedError

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        # A copy for each call, since calls may nest or run in several threads.
        def run(*args: Any, **kwargs: Any) -> Any:
            with copy.copy(self):
                return function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Any:
            return (yield from self._drive(function(*args, **kwargs)))

        return functools.wraps(function)(generate if inspect.isgeneratorfunction(function) else run)

    def _drive(self, generator: Any) -> Any:
        """The scope holds while the generator runs, and not while its consumer does."""
        resume: Callable[[Any], Any] = generator.send
        message: Any = None
        while True:
            try:
                with copy.copy(self):
                    item = resume(message)
            except StopIteration as stop:
                return stop.value
            try:
                resume, message = generator.send, (yield item)
            except BaseException as error:
                resume, message = generator.throw, error


class _GradMode(_Scope):
    enabled = False

    def __new__(cls, function: Any = None, *, mode: Any = None) -> Any:
        scope = super().__new__(cls)
        return scope(function) if callable(function) else scope  # As a decorator without brackets.

    def __enter__(self) -> None:
        if _COMPILING:  # @jit.cond: True
            return  # A graph has no such switch: `without_gradient` does the work there.
        self._before = _switch_grad(self.enabled)

    def __exit__(self, *exception: object) -> None:
        if _COMPILING:  # @jit.cond: True
            return
        _switch_grad(self._before)


@mindspore.jit_class
class no_grad(_GradMode):
    """MindSpore's own is private, and as a decorator it fails on generators and recursive functions."""


class enable_grad(_GradMode):
    """MindSpore has no way to turn gradients back on inside `no_grad`."""

    enabled = True


class inference_mode(_GradMode):
    """MindSpore has no inference mode; turning gradients off computes the same."""

    def __init__(self, mode: bool = True) -> None:
        self.enabled = not mode


class set_grad_enabled(_GradMode):
    """MindSpore has no public switch for gradients. It acts at once, and is undone on leaving a `with`."""

    def __init__(self, mode: bool) -> None:
        self.enabled = bool(mode)
        self._before = _switch_grad(self.enabled)

    def __enter__(self) -> None:
        _switch_grad(self.enabled)

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self.__exit__()
        scope: _Scope = enable_grad() if self.enabled else no_grad()
        return scope(function)


def is_grad_enabled() -> bool:
    """MindSpore has no public way to ask whether gradients are on."""
    return _grad_enabled()
