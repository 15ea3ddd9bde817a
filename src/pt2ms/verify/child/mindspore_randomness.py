"""Stand-ins for MindSpore's dropout and random draws. They also compile in graph mode."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from unittest import mock

import mindspore
from mindspore import Tensor, mint, nn, ops

from pt2ms.verify.child.draws import fixed_noise

_DROPOUTS = ("dropout", "dropout1d", "dropout2d", "dropout3d")
_ALPHA_DROPOUTS = ("alpha_dropout", "feature_alpha_dropout")
_listeners: list[Callable[[float], None]] = []


@ops.constexpr(check=False)  # type: ignore[untyped-decorator]
def _note(rate: float, training: bool) -> bool:
    if rate and training:
        _listeners[-1](rate)
    return True


@ops.constexpr(check=False)  # type: ignore[untyped-decorator]
def _noise(kind: str, size: Any, dtype: Any) -> Any:
    shape = size[0] if len(size) == 1 and isinstance(size[0], (tuple, list)) else size
    return Tensor(fixed_noise(kind, shape), dtype or mindspore.float32)


def _dropout(
    input: Any, p: float = 0.5, training: bool = True, inplace: bool = False, seed: Any = None
) -> Any:
    _note(p, training)
    return input


def _alpha_dropout(input: Any, p: float = 0.5, training: bool = False, inplace: bool = False) -> Any:
    return _dropout(input, p, training)


def _dropout_layer(self: Any, x: Any) -> Any:
    return _dropout(x, 1 - self.keep_prob if self.p is None else self.p, self.training)


def _dropout_operator(self: Any, x: Any) -> Any:
    return _dropout(x, 1 - self.keep_prob), ops.ones_like(x)


def _rand(*size: Any, dtype: Any = None, seed: Any = None) -> Any:
    return _noise("uniform", size, dtype)


def _randn(*size: Any, dtype: Any = None, seed: Any = None) -> Any:
    return _noise("normal", size, dtype)


def _rand_like(input: Any, seed: Any = None, dtype: Any = None) -> Any:
    return _noise("uniform", input.shape, input.dtype if dtype is None else dtype)


def _randn_like(input: Any, seed: Any = None, dtype: Any = None) -> Any:
    return _noise("normal", input.shape, input.dtype if dtype is None else dtype)


def _standard_normal(shape: Any, seed: Any = None) -> Any:
    return _noise("normal", shape, None)


def _stand_ins(helpers: Iterable[Any]) -> dict[int, Any]:
    """By the identity of what they replace, so that a function is found under any name."""
    draws = {"rand": _rand, "randn": _randn, "rand_like": _rand_like, "randn_like": _randn_like}
    dropouts = {**dict.fromkeys(_DROPOUTS, _dropout), **dict.fromkeys(_ALPHA_DROPOUTS, _alpha_dropout)}
    tables: list[tuple[Any, dict[str, Any]]] = [
        (ops, {**draws, **dropouts, "standard_normal": _standard_normal}),
        (mint, dict(draws)),
        *((home, dict(dropouts)) for home in (mint.nn.functional, *helpers)),
    ]
    return {
        id(getattr(home, name)): stand_in
        for home, table in tables
        for name, stand_in in table.items()
        if hasattr(home, name)
    }


@contextlib.contextmanager
def fixed_randomness(
    modules: list[Any], layers: Iterable[Any], note: Callable[[float], None]
) -> Iterator[None]:
    stand_ins = _stand_ins(module for module in modules if module.__name__.endswith("ms_compat"))
    with contextlib.ExitStack() as stack:
        _listeners.append(note)
        stack.callback(_listeners.pop)
        for home in (ops, mint, mint.nn.functional, *modules, *layers):
            names = vars(home)
            for name in [name for name, value in names.items() if id(value) in stand_ins]:
                stack.callback(names.__setitem__, name, names[name])
                names[name] = stand_ins[id(names[name])]
        for layer in (nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.Dropout3d, mint.nn.Dropout):
            stack.enter_context(mock.patch.object(layer, "construct", _dropout_layer))
        for operator in (ops.Dropout, ops.Dropout2D, ops.Dropout3D):
            stack.enter_context(mock.patch.object(operator, "__call__", _dropout_operator))
        yield
