"""The one in-place write that every in-place helper goes through.

Without gradients a write is a copy into the tensor's memory, which all its views see. With gradients, each
view also needs a new history, and MindSpore cannot supply it on CPU. It keeps no list of a tensor's views
either, so they are looked for among the variables of the running functions.
"""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.internals import (
    _COMPILING,
    _copy_strided,
    _depends_on_weights,
    _is_closure_input,
    _is_tracked,
    _is_tracked_leaf,
    _strided_view,
    _subscripted_from,
)
from pt2ms.runtime.tensor.creation import as_tensor
from pt2ms.runtime.tensor.dtypes import _cast, _copied

_SEARCHED_ITEMS = 256  # Of one list or dict; a longer one is a data set, not a layer's results.


def write(target: Tensor, value: Any) -> Tensor:
    """MindSpore's in-place methods leave the tensor unchanged on CPU, or have no kernel there.

    A value that is computed from the target must be computed from `_before_write(target)`.
    """
    if _COMPILING:  # @jit.cond: True
        value = _fitted(value, target.shape, target.dtype)
        # Equal constants share their memory, so the caller must go on with the result instead.
        return value if ops.isconstant(target) else target.copy_(value)
    value = _fitted(value, target.shape, target.dtype)
    if target.size == 0:
        return target
    if _is_tracked(target) and _is_tracked_leaf(target):
        if _is_closure_input(target) and _depends_on_weights(value):
            raise NotImplementedError(
                "MindSpore cannot differentiate an in-place write to an argument of value_and_grad: "
                "pass the model a copy, such as `x * 1`, from inside the differentiated function"
            )
        _store(target, value)
    elif target.param_info is None and (_is_tracked(target) or _is_tracked(value)):
        _write_with_history(target, value)
    else:
        _store(target, value)
    return target


def _before_write(tensor: Tensor, *operands: Any) -> Tensor:
    """A stand-in for a tensor that is about to be overwritten, which an operation may save for backward."""
    if _COMPILING:  # @jit.cond: True
        return tensor
    return _copied(tensor) if _is_tracked(tensor) or any(map(_is_tracked, operands)) else tensor


def _fitted(value: Any, shape: tuple[int, ...], dtype: Any) -> Tensor:
    """The value as a tensor of that shape and dtype."""
    if _COMPILING:  # @jit.cond: True
        value = _cast(value, dtype) if isinstance(value, Tensor) else Tensor(value, dtype)
        return value if value.shape == shape else value.broadcast_to(shape)
    value = as_tensor(value, dtype)
    if value.shape == shape:
        return value
    extra = max(value.ndim - len(shape), 0)
    given = value.shape[extra:]
    if any(n != 1 for n in value.shape[:extra]) or any(
        n not in (1, wanted) for n, wanted in zip(given[::-1], shape[::-1])
    ):
        raise RuntimeError(f"a value of shape {value.shape} cannot be written to shape {shape}")
    if 0 in shape:
        return ops.zeros(shape, dtype)
    value = value.reshape(given) if extra else value
    return value if given == shape else value.broadcast_to(shape)


def _storage_address(tensor: Tensor) -> int:
    return int(tensor.untyped_storage().data_ptr())


def _store(target: Tensor, value: Tensor) -> None:
    """Copy into the target's memory, unseen by autograd."""
    memory, source = target.data, value.data
    if _storage_address(memory) == _storage_address(source):
        source = _copied(source)
    if memory.dtype == mindspore.bfloat16:  # The copy kernel does not know this type.
        memory, source = memory.view(mindspore.int16), source.contiguous().view(mindspore.int16)
    _copy_strided(memory, source)


def _write_with_history(target: Tensor, value: Tensor) -> None:
    sources = list(_view_chain(target))
    sharers = {id(t): t for t in (*sources, *_nearby_sharers(target)) if t is not value or t is target}
    had_history = _is_tracked(target)
    if had_history and not _is_tracked(value):
        value = ops.where(Tensor(True), value, target)  # Its views must not come to look detached.
    # An operation may have saved its result for backward, so such memory is left as it is. Other memory
    # may belong to a tensor that cannot be found from here, such as the owner of a `.data`.
    keep_memory = not had_history or any(
        _is_tracked_leaf(t) or getattr(t, "keeps_memory", False) for t in sharers.values()
    )
    if not keep_memory and len(sharers) == 1:
        target.assign_value(_copied(value))
        return

    def follows(tensor: Tensor) -> bool:
        """Whether it is a view, rather than a leaf or a detached alias."""
        if _is_tracked_leaf(tensor) or tensor.param_info is not None or _is_tracked(tensor) != had_history:
            return False
        return had_history or any(tensor is t for t in sources) or _layout(tensor) != _layout(sources[-1])

    histories = [(t, _after_write(t, target, value)) for t in sharers.values() if follows(t)]
    if not keep_memory:
        count = target.untyped_storage().nbytes() // target.itemsize
        memory = _copied(_strided_view(target, (count,), (1,), 0))
        for tensor in sharers.values():
            tensor.data = _strided_view(memory, *_layout(tensor))
    _store(target, value)
    for tensor, history in histories:
        if history is not None:
            history.data = tensor.data
            tensor.assign_value(history)
        tensor.keeps_memory = keep_memory


def _after_write(tensor: Tensor, target: Tensor, value: Tensor) -> Tensor | None:
    """What the tensor holds after the write, computed differentiably; None if its history still holds."""
    in_step = tensor.is_contiguous() and target.is_contiguous() and tensor.size == target.size
    if tensor is target or (in_step and tensor.storage_offset() == target.storage_offset()):
        return _copied(value.reshape(tensor.shape))
    read, written = _positions(*_layout(tensor)), _positions(*_layout(target))
    origin = np.full(max(read.max(), written.max()) + 1, -1)
    origin[written.ravel()] = np.arange(written.size)
    origin = origin[read.ravel()]
    if origin.max() < 0 and _is_tracked(tensor):
        return None
    taken = ops.gather(value.reshape(-1), Tensor(origin.clip(0)), 0)
    return _copied(ops.where(Tensor(origin >= 0), taken, tensor.reshape(-1)).reshape(tensor.shape))


def _layout(tensor: Tensor) -> tuple[Any, Any, int]:
    return tensor.shape, tensor.stride(), tensor.storage_offset()


def _positions(shape: Any, strides: Any, offset: int) -> np.ndarray[Any, Any]:
    """Where in the storage each element lies."""
    steps = np.ix_(*[np.arange(n) * stride for n, stride in zip(shape, strides)])
    return np.asarray(sum(steps, offset))


def _view_chain(tensor: Tensor) -> Iterator[Tensor]:
    """The tensor, the one it is a slice of, and so on."""
    address = _storage_address(tensor)
    while tensor is not None and _storage_address(tensor) == address:
        yield tensor
        tensor = _subscripted_from(tensor)


def _nearby_sharers(target: Tensor) -> Iterator[Tensor]:
    """Tensors on the target's memory that a running function holds: by name, in a container or on `self`."""
    address = _storage_address(target)
    variables: dict[int, Any] = {}
    owners: dict[int, Any] = {}
    frame: FrameType | None = sys._getframe(2)
    while frame is not None:
        names = frame.f_locals
        variables.update((id(value), value) for value in names.values())
        owners[id(names.get("self"))] = names.get("self")
        frame = frame.f_back
    candidates = list(variables.values())
    for owner in owners.values():
        if isinstance(owner, mindspore.nn.Cell):
            candidates.extend(vars(owner).values())
    for candidate in candidates:
        kind = type(candidate)
        if kind is Tensor:
            items: Any = (candidate,)
        elif kind in (list, tuple, dict):
            items = itertools.islice(candidate.values() if kind is dict else candidate, _SEARCHED_ITEMS)
        else:
            continue
        for item in items:
            is_alike = type(item) is Tensor and item.dtype == target.dtype and item.size and not item.has_init
            if is_alike and _storage_address(item) == address:
                yield from _view_chain(item)
