"""Between MindSpore's tensors and stored ones."""

from __future__ import annotations

from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor

from pt2ms.runtime.checkpoints.stored import _stored_type, _StoredTensor


def _tensor_from_stored(stored: _StoredTensor) -> Tensor:
    """Shares the stored memory where it can, so that loading needs little more than the file's size."""
    array: Any = np.require(stored.array, requirements=["C", "A"])
    if stored.kind.name == "bfloat16":
        array = array.view(Tensor([0], mindspore.bfloat16).asnumpy().dtype)
    return Tensor.from_numpy(array)


def _stored_from_tensor(tensor: Tensor) -> _StoredTensor:
    kind = _stored_type("ckpt", str(tensor.dtype))
    return _StoredTensor(kind, tensor.asnumpy().view(kind.numpy))
