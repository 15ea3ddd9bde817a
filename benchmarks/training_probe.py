"""PyTorch code that `training_scripts.py` adds to a project as `probe.py`, and converts with it.

It gives both frameworks the same weights and the same random numbers, and writes down the losses.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn

WEIGHTS = Path(os.environ["PROBE_WEIGHTS"])
NUDGE = float(os.environ["PROBE_NUDGE"])
_random = np.random.RandomState(0)
_pinned = []
_losses = []


def pin(model: nn.Module) -> None:
    """The first run saves the model's weights, and later ones load them. A resumed run has its own."""
    if model in _pinned:
        return
    _pinned.append(model)
    path = WEIGHTS / f"{len(_pinned)}.pth"
    if not path.exists():
        torch.save(model.state_dict(), path)
    if not os.environ["PROBE_RESUMED"]:
        model.load_state_dict(torch.load(path))
    noise = np.random.RandomState(int(os.environ["PROBE_NUDGE_SEED"]))
    for weight in model.parameters():
        weight.data.mul_(torch.tensor(1 + NUDGE * noise.standard_normal(tuple(weight.shape))).float())
    for layer in model.modules():
        if isinstance(layer, nn.Dropout):
            layer.p = 0.0
        elif isinstance(layer, nn.MultiheadAttention):
            layer.dropout = 0.0


def pinned_parameters(model: nn.Module):
    pin(model)
    return model.parameters()


def randn(*shape, device=None) -> torch.Tensor:
    return torch.tensor(_random.standard_normal(shape)).float()


def randn_like(tensor: torch.Tensor) -> torch.Tensor:
    return randn(*tensor.shape)


def randint(high, shape) -> torch.Tensor:
    return torch.tensor(_random.randint(high, size=shape))


def record(loss: torch.Tensor) -> torch.Tensor:
    if len(_losses) == int(os.environ["PROBE_LOSSES"]):
        sys.exit(0)
    _losses.append(loss.item())
    Path("losses.json").write_text(json.dumps(_losses))
    return loss
