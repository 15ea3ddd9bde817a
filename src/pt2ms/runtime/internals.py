"""Every use of private MindSpore API, each under a name of our own."""

from __future__ import annotations

from mindspore.graph.api import _pynative_executor


def _grad_enabled() -> bool:
    return bool(_pynative_executor.enable_grad())


def _switch_grad(enabled: bool) -> bool:
    """Turn gradients on or off for this thread, and return the earlier setting."""
    before = _grad_enabled()
    _pynative_executor.set_enable_grad(enabled)
    return before
