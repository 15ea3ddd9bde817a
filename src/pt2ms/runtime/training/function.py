"""Operations with a gradient written by hand."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable, Iterable
from typing import Any

import mindspore
from mindspore import Tensor, nn, ops

from pt2ms.runtime.internals import _COMPILING, _is_tracked, _switch_tape, _tape_api
from pt2ms.runtime.training.grad_mode import no_grad
from pt2ms.runtime.training.gradients import requires_grad

_NativeFunction: Any = _tape_api("Function")


class FunctionCtx:
    """What a Function's `forward` hands to its `backward`. MindSpore's is private."""

    def __init__(self, needs_input_grad: tuple[bool, ...] = ()) -> None:
        self.needs_input_grad = needs_input_grad
        self.saved_tensors: tuple[Any, ...] = ()
        self.dirty_tensors: tuple[Tensor, ...] = ()
        self.non_differentiable: tuple[Tensor, ...] = ()
        self.materialize_grads = True

    @property
    def saved_variables(self) -> tuple[Any, ...]:
        return self.saved_tensors

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        self.saved_tensors = tensors

    def mark_dirty(self, *args: Tensor) -> None:
        self.dirty_tensors = args

    def mark_non_differentiable(self, *args: Tensor) -> None:
        self.non_differentiable = args

    def set_materialize_grads(self, value: bool) -> None:
        self.materialize_grads = value


class Function:
    """MindSpore's is private, and stricter about what `forward` and `backward` return."""

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("a Function must define forward")

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> Any:
        raise NotImplementedError("this Function has no setup_context")

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        raise NotImplementedError("a Function must define backward to be differentiated")

    @classmethod
    def apply(self, *args: Any, **kwargs: Any) -> Any:  # Graph mode binds only a parameter called `self`.
        if _COMPILING:  # @jit.cond: True
            if kwargs:
                raise NotImplementedError("in graph mode, a Function takes its arguments by position")
            attach = _CustomGradient(self)
            return attach(args, ops.stop_gradient(self.forward(*attach.leading, *args)))
        return _apply_function(self, args, kwargs)


def _has_own_setup(cls: type[Function]) -> bool:
    return cls.setup_context is not Function.setup_context


def _forward_with(cls: type[Function], context: FunctionCtx, *inputs: Any, **kwargs: Any) -> Any:
    if not _has_own_setup(cls):
        return cls.forward(context, *inputs, **kwargs)
    output = cls.forward(*inputs, **kwargs)
    cls.setup_context(context, inputs, output)
    return output


def _apply_function(cls: type[Function], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if kwargs or _has_own_setup(cls):
        leading = () if _has_own_setup(cls) else (None,)
        bound = inspect.signature(cls.forward).bind(*leading, *args, **kwargs)
        bound.apply_defaults()
        args, kwargs = bound.args[len(leading) :], bound.kwargs
    run: Callable[..., Any] = functools.partial(_forward_with, cls, **kwargs)
    context = FunctionCtx(tuple(isinstance(value, Tensor) and requires_grad(value) for value in args))
    if any(map(_is_tracked, args)) and any(context.needs_input_grad):
        return _RecordedFunction.apply((run, cls.backward, context), *args)
    with no_grad():
        return run(context, *args)


@mindspore.jit_class
class _IdleContext:
    """What a compiled `forward` saves is dropped, since a graph cannot keep it."""

    needs_input_grad = (True,) * 64

    def save_for_backward(self, *tensors: Any) -> None:
        pass

    def mark_non_differentiable(self, *tensors: Any) -> None:
        pass

    def set_materialize_grads(self, value: bool) -> None:
        pass


class _CustomGradient(nn.Cell):
    """Passes a compiled `forward`'s output on. Python runs `forward` again, and then `backward`."""

    def __init__(self, function: type[Function]) -> None:
        super().__init__()
        self.leading = () if _has_own_setup(function) else (_IdleContext(),)
        self.differentiate = functools.partial(_gradients_in_python, function)

    def construct(self, args: tuple[Any, ...], output: Any) -> Any:
        return output

    def bprop(self, args: tuple[Any, ...], output: Any, result: Any, gradient: Any) -> tuple[Any, Any]:
        # The compiler leaves a `methodcaller` to Python, and then knows no types for its results.
        found = operator.methodcaller("__call__", args, gradient)(self.differentiate)
        results: tuple[Any, ...] = ()
        for index, value in enumerate(args):
            is_tensor = isinstance(value, Tensor)
            results += (ops.cast(found[index], value.dtype).reshape(value.shape) if is_tensor else value,)
        return results, gradient


def _gradients_in_python(function: type[Function], args: tuple[Any, ...], gradient: Any) -> list[Any]:
    context = FunctionCtx(tuple(isinstance(value, Tensor) and value.is_floating_point() for value in args))
    with no_grad():
        _forward_with(function, context, *args)
        results = function.backward(context, *(gradient if isinstance(gradient, tuple) else (gradient,)))
    found = []
    for value, result in zip(args, results if isinstance(results, tuple) else (results,)):
        if isinstance(value, Tensor):
            result = (
                ops.zeros(value.shape, value.dtype) if result is None else _summed_to(result, value.shape)
            )
        found.append(result)
    return found


class _RecordedFunction(_NativeFunction):
    """Puts a Function on the tape. The tape keeps the saved tensors, so that they make no reference cycle."""

    @staticmethod
    def forward(node: Any, call: Any, *args: Any) -> Any:
        run, node.differentiate, context = call
        node.context = context
        node.shapes = [value.shape if isinstance(value, Tensor) else None for value in args]
        output = run(context, *args)
        node.save_for_backward(*context.saved_tensors)
        node.set_materialize_grads(bool(context.materialize_grads))
        if context.non_differentiable:
            node.mark_non_differentiable(*context.non_differentiable)
        if context.dirty_tensors:
            node.mark_dirty(*context.dirty_tensors)
        context.saved_tensors = context.dirty_tensors = context.non_differentiable = ()
        return output

    @staticmethod
    def backward(node: Any, *gradients: Any) -> Any:
        context = node.context
        context.saved_tensors = tuple(node.saved_tensors or ())
        recording = _switch_tape(True)  # `backward` may itself differentiate, under `enable_grad`.
        try:
            results = node.differentiate(context, *gradients)
        finally:
            _switch_tape(recording)
            context.saved_tensors = ()
        results = results if isinstance(results, tuple) else (results,)
        count = len(node.shapes)
        if len(results) < count or any(extra is not None for extra in results[count:]):
            raise RuntimeError(f"backward returned {len(results)} gradients for {count} inputs")
        wanted = zip(results, node.shapes, context.needs_input_grad)
        return (None, *_copies(_summed_to(item, shape) if needed else None for item, shape, needed in wanted))


def _copies(gradients: Iterable[Any]) -> tuple[Any, ...]:
    """Under `create_graph`, MindSpore forgets the history of a gradient that is a view."""
    return tuple(ops.deepcopy(item) if _is_tracked(item) else item for item in gradients)


def _summed_to(gradient: Tensor | None, shape: tuple[int, ...]) -> Any:
    """The gradient of an input that was broadcast may come in the larger shape."""
    if gradient is None or gradient.shape == shape:
        return gradient
    padded = (1,) * (gradient.ndim - len(shape)) + shape
    if len(padded) != gradient.ndim or any(own not in (1, n) for own, n in zip(padded, gradient.shape)):
        raise RuntimeError(f"backward returned a gradient of shape {gradient.shape} for an input of {shape}")
    return gradient.sum([axis for axis, size in enumerate(padded) if size == 1], True).reshape(shape)


class _NotDifferentiable(Function):
    @staticmethod
    def forward(ctx: Any, why: str, result: Tensor, *sources: Tensor) -> Tensor:
        ctx.why = why
        return result

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        raise RuntimeError(ctx.why)


def once_differentiable(fn: Callable[..., Any]) -> Callable[..., Any]:
    """MindSpore has no such decorator."""

    @functools.wraps(fn)
    def backward_once(ctx: Any, *gradients: Any) -> Any:
        with no_grad():
            results = fn(ctx, *gradients)
        sources = [gradient for gradient in gradients if _is_tracked(gradient)]
        if not sources:
            return results
        results = results if isinstance(results, tuple) else (results,)
        why = "a function marked once_differentiable cannot be differentiated twice"
        return tuple(
            None if item is None else _NotDifferentiable.apply(why, item, *sources) for item in results
        )

    return backward_once
