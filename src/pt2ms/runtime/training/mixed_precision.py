"""Autocast, which here keeps full precision, and loss scaling."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from typing import Any

import mindspore
from mindspore import Tensor

from pt2ms.runtime.training.arrays import _as_arrays, _on_cpu
from pt2ms.runtime.training.clipping import _present_grads, _scale_in_place
from pt2ms.runtime.training.grad_mode import _Scope


def _device_in_use(device: Any) -> bool:
    """PyTorch turns mixed precision off when it is asked of an accelerator that is not there."""
    return str(device).lower().startswith("cpu") or not _on_cpu()


class autocast(_Scope):
    """MindSpore casts whole networks, and its CPU build has no bfloat16 matmul. This keeps full precision."""

    def __init__(
        self, device_type: str, dtype: Any = None, enabled: bool = True, cache_enabled: bool | None = None
    ) -> None:
        if enabled and dtype != mindspore.float32 and _device_in_use(device_type):
            warnings.warn(
                "autocast does not lower the precision on MindSpore; see mindspore.amp", stacklevel=2
            )

    def __enter__(self) -> autocast:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


def cuda_autocast(enabled: bool = True, dtype: Any = None, cache_enabled: bool = True) -> autocast:
    """MindSpore casts whole networks, not regions of code. This keeps full precision."""
    return autocast("cuda", dtype, enabled)


def cpu_autocast(enabled: bool = True, dtype: Any = None, cache_enabled: bool = True) -> autocast:
    """MindSpore's CPU build has no bfloat16 matmul. This keeps full precision."""
    return autocast("cpu", dtype, enabled)


def custom_precision(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`custom_fwd` and `custom_bwd` matter only if autocast lowers the precision. Here it does not."""
    return custom_precision if function is None else function


class GradScaler:
    """MindSpore's loss scalers neither unscale `.grad` nor skip the optimizer's step."""

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        if enabled and not (growth_factor > 1 and backoff_factor < 1):
            raise ValueError("the growth factor must be above 1, and the backoff factor below 1")
        self._enabled = bool(enabled) and _device_in_use(device)
        self._state: dict[str, Any] = {
            "scale": float(init_scale),
            "growth_factor": growth_factor,
            "backoff_factor": backoff_factor,
            "growth_interval": growth_interval,
            "_growth_tracker": 0,
        }
        self._overflowed: dict[int, bool] = {}  # For each optimizer unscaled since the last update.
        self._stepped: set[int] = set()

    def scale(self, outputs: Any) -> Any:
        if not self._enabled:
            return outputs
        if isinstance(outputs, Tensor):  # The default scale is past the largest float16.
            return (outputs.float() if outputs.itemsize < 4 else outputs) * self._state["scale"]
        scaled = map(self.scale, outputs)
        return type(outputs)(scaled) if isinstance(outputs, (list, tuple)) else scaled

    def unscale_(self, optimizer: Any) -> None:
        if not self._enabled:
            return
        if id(optimizer) in self._overflowed:
            raise RuntimeError("this optimizer's gradients have been unscaled since the last update()")
        gradients = _present_grads(item for group in optimizer.param_groups for item in group["params"])
        _scale_in_place(gradients, 1 / self._state["scale"])
        library, arrays = _as_arrays(gradients)
        self._overflowed[id(optimizer)] = not all(library.isfinite(array).all() for array in arrays)

    def step(self, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if not self._enabled:
            return optimizer.step(*args, **kwargs)
        if "closure" in kwargs:
            raise RuntimeError("an enabled GradScaler cannot step with a closure")
        if id(optimizer) in self._stepped:
            raise RuntimeError("step() has already been called since the last update()")
        if id(optimizer) not in self._overflowed:
            self.unscale_(optimizer)
        self._stepped.add(id(optimizer))
        return None if self._overflowed[id(optimizer)] else optimizer.step(*args, **kwargs)

    def update(self, new_scale: Any = None) -> None:
        if not self._enabled:
            return
        state = self._state
        if new_scale is not None:
            state["scale"] = float(new_scale)
        elif not self._overflowed:
            raise RuntimeError("update() needs a step() or unscale_() before it")
        elif any(self._overflowed.values()):
            state.update(scale=state["scale"] * state["backoff_factor"], _growth_tracker=0)
        else:
            state["_growth_tracker"] = (state["_growth_tracker"] + 1) % state["growth_interval"]
            grown = state["scale"] * state["growth_factor"]
            if state["_growth_tracker"] == 0 and math.log2(grown) < 128:  # It must fit a float32.
                state["scale"] = grown
        self._overflowed.clear()
        self._stepped.clear()

    def is_enabled(self) -> bool:
        return self._enabled

    def get_scale(self) -> Any:
        return self._state["scale"] if self._enabled else 1.0

    def get_growth_factor(self) -> Any:
        return self._state["growth_factor"]

    def set_growth_factor(self, new_factor: float) -> None:
        self._state["growth_factor"] = new_factor

    def get_backoff_factor(self) -> Any:
        return self._state["backoff_factor"]

    def set_backoff_factor(self, new_factor: float) -> None:
        self._state["backoff_factor"] = new_factor

    def get_growth_interval(self) -> Any:
        return self._state["growth_interval"]

    def set_growth_interval(self, new_interval: int) -> None:
        self._state["growth_interval"] = new_interval

    def state_dict(self) -> dict[str, Any]:
        return dict(self._state) if self._enabled else {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if self._enabled and not state_dict:
            raise RuntimeError("the state dict is empty: it was saved by a disabled GradScaler")
        if self._enabled:
            self._state = {name: state_dict[name] for name in self._state}


class CudaGradScaler(GradScaler):
    """MindSpore's loss scalers neither unscale `.grad` nor skip the optimizer's step."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("cuda", *args, **kwargs)
