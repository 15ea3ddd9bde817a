"""Keeps the history of gradients whole under `create_graph`.

MindSpore's gradient formulas silently forget the history of any view that they use. So each formula gets a
copy of its gradient, the links that sums and matrix products lose are put back, and where one is still
missing, the second derivative raises rather than come out wrong.
"""

from __future__ import annotations

import gc
import itertools
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from mindspore import Parameter, Tensor, ops

from pt2ms.runtime.internals import (
    _creation_order,
    _edge_shape,
    _is_tracked,
    _is_tracked_leaf,
    _node_id,
    _node_of,
    _redirect_edge,
)
from pt2ms.runtime.training.function import Function, _copies, _NotDifferentiable, _summed_to
from pt2ms.runtime.training.gradients import _FLAGGED

_SUM_NODES = ("SumExt", "ReduceSum", "MeanExt", "ReduceMean")
_PRODUCT_NODES = ("MatMulExt", "BatchMatMulExt", "Dense")
_LEAVES_BY_NODE: weakref.WeakValueDictionary[int, Tensor] = weakref.WeakValueDictionary()


class _HistoryGuard:
    """The hooks around one node of the first backward pass."""

    def __init__(self, node: Any) -> None:
        self.operation, self.edges = node.name(), node.next_functions
        self.incoming: tuple[Any, ...] = ()

    def before(self, gradients: tuple[Any, ...]) -> tuple[Any, ...]:
        self.incoming = _copies(gradients)
        self.start = _creation_order(_node_of(_fresh_history(Tensor(0.0))))
        return self.incoming

    def after(self, results: tuple[Any, ...], gradients: Any) -> tuple[Any, ...]:
        incoming, self.incoming = self.incoming, ()
        sources = [item for item in incoming if _is_tracked(item)]
        mended = list(results)
        if self.operation in _PRODUCT_NODES and isinstance(results[0], Tensor):
            mended[0] = self._through_weight(results[0], incoming[0])
        mended = [self._linked_to_sources(result, sources) for result in mended]
        for side in (0, 1) if self.operation in _PRODUCT_NODES else ():
            mended[side] = self._linked_to_operand(mended[side], side, incoming[0])
        return _copies(mended)  # The engine adds up the gradients of a tensor that was used twice.

    def _through_weight(self, result: Tensor, gradient: Tensor) -> Tensor:
        """The gradient of a layer's input computed again, which holds for derivatives of any order."""
        is_dense = self.operation == "Dense"
        weight = None if is_dense and result.ndim == 2 else _leaf_behind(self.edges[1][0])
        if weight is None or weight.ndim != 2:
            return result
        return gradient @ (weight if is_dense else weight.T)

    def _linked_to_operand(self, result: Any, side: int, gradient: Tensor) -> Any:
        """The gradient of one operand of a product depends on the other."""
        edge = self.edges[1 - side]
        if edge[0] is None or not isinstance(result, Tensor) or self._reaches(result, [edge[0]]):
            return result
        shape = _edge_shape(edge)
        # A node shows the edge to its operand but not the operand, so a stand-in takes over that edge.
        stand_in = _fresh_history(ops.zeros(shape or (), result.dtype))
        if shape is None:
            return _NotDifferentiable.apply(self._refusal(), result, stand_in)
        _redirect_edge(_node_of(stand_in), 0, edge)
        left, right = (shape, result.shape) if side else (result.shape, shape)
        formula = _product_formula(self.operation, gradient, left, right, side)
        return _AlsoDependsOn.apply(result, stand_in, formula)

    def _refusal(self) -> str:
        return f"MindSpore would give a wrong second derivative through {self.operation}"

    def _linked_to_sources(self, result: Any, sources: list[Tensor]) -> Any:
        """A gradient is linear in the one that it came from, so it depends on that unless it is zero."""
        if not (sources and isinstance(result, Tensor)) or self._reaches(result, map(_node_of, sources)):
            return result
        if self.operation in _SUM_NODES:
            spread = _spread_like(sources[0], result, "Mean" in self.operation)
            if spread is not None:
                return spread
        elif not result.asnumpy().any():
            return result
        return _NotDifferentiable.apply(self._refusal(), result, *sources)

    def _reaches(self, result: Tensor, targets: Iterable[Any]) -> bool:
        """Whether what this node's formula recorded leads from the result to one of the targets."""
        wanted, seen = set(map(_node_id, targets)), set()
        pending = [_node_of(result)]
        while pending:
            node = pending.pop()
            if node is None or _node_id(node) in seen:
                continue
            if _node_id(node) in wanted:
                return True
            seen.add(_node_id(node))
            if not node.is_leaf() and _creation_order(node) > self.start:
                pending.extend(earlier for earlier, _ in node.next_functions)
        return False


def _spread_like(gradient: Tensor, result: Tensor, is_mean: bool) -> Tensor | None:
    """The gradient of a sum, computed again. A node does not tell its axes, so the values must."""
    scale = gradient.size / result.size if is_mean else 1.0
    kept = [size for size in gradient.shape if size != 1]
    shapes = [
        tuple(size if axis in axes else 1 for axis, size in enumerate(result.shape))
        for axes in itertools.combinations(range(result.ndim), len(kept))
        if [result.shape[axis] for axis in axes] == kept
    ]
    if len(shapes) > 1:
        values, wanted = gradient.asnumpy() * scale, result.asnumpy()
        shapes = [shape for shape in shapes if np.allclose(values.reshape(shape), wanted, 1e-5, 0)]
    return gradient.reshape(shapes[0]).broadcast_to(result.shape) * scale if len(shapes) == 1 else None


def _product_formula(
    operation: str, gradient: Tensor, left: Any, right: Any, side: int
) -> Callable[..., Any]:
    """One operand's gradient is linear in the other operand. This differentiates it with respect to that."""
    if operation == "Dense":  # Its weight is stored transposed.
        rows = gradient.reshape(-1, gradient.shape[-1] if len(right) > 1 else 1)
        if side == 0:
            return lambda change: (rows.T @ change.reshape(-1, left[-1])).reshape(right)
        return lambda change: (rows @ change.reshape(-1, left[-1])).reshape(left)
    first, second = left if len(left) > 1 else (1, *left), right if len(right) > 1 else (*right, 1)
    matrices = gradient.reshape(*np.broadcast_shapes(first[:-2], second[:-2]), first[-2], second[-1])
    if side == 0:
        return lambda change: _summed_to(change.reshape(first).mT @ matrices, second).reshape(right)
    return lambda change: _summed_to(matrices @ change.reshape(second).mT, first).reshape(left)


class _AlsoDependsOn(Function):
    @staticmethod
    def forward(ctx: Any, result: Tensor, stand_in: Tensor, formula: Callable[..., Any]) -> Tensor:
        ctx.formula, ctx.stand_in = formula, stand_in
        return ops.deepcopy(result)

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        why = "MindSpore would give a wrong third derivative through this matrix product"
        passed_on = _NotDifferentiable.apply(why, grad_outputs[0], ctx.stand_in)
        return passed_on, ctx.formula(grad_outputs[0]), None


def _fresh_history(leaf: Tensor) -> Tensor:
    leaf.requires_grad_()
    return ops.deepcopy(leaf)


def _leaf_behind(node: Any) -> Tensor | None:
    """A leaf's node does not show its tensor either, so the live leaves are searched, once."""
    if node is None or not node.is_leaf():
        return None
    known = _LEAVES_BY_NODE.get(_node_id(node))
    if known is None or _node_of(known) is None or _node_id(_node_of(known)) != _node_id(node):
        _LEAVES_BY_NODE.clear()
        # Not every tensor: asking anything of one whose operation failed would wait for ever.
        parameters = [item for item in gc.get_objects() if issubclass(type(item), Parameter)]
        for item in (*parameters, *_FLAGGED.values()):
            if _is_tracked_leaf(item) and _node_of(item) is not None:
                _LEAVES_BY_NODE[_node_id(_node_of(item))] = item
    return _LEAVES_BY_NODE.get(_node_id(node))


def _guard_histories(nodes: Iterable[Any]) -> list[Any]:
    """Returns the hooks' handles. A Function's `backward` is the user's, and may forget what it likes."""
    handles = []
    for node in nodes:
        if not node.is_leaf() and not hasattr(node, "differentiate"):
            guard = _HistoryGuard(node)
            handles += [node.register_prehook(guard.before), node.register_hook(guard.after)]
    return handles
