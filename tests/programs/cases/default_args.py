"""Layers whose namesakes have other defaults: GELU (tanh), LayerNorm (eps), conv (padding, bias)."""

import json

import numpy as np
import torch
from torch import nn

x = torch.from_numpy(np.linspace(-3, 3, 7, dtype=np.float32))
tiny = torch.from_numpy(np.arange(4, dtype=np.float32).reshape(1, 4) * 1e-3)
conv = nn.Conv2d(1, 2, 3)
img = torch.from_numpy(np.zeros((1, 1, 5, 5), dtype=np.float32))
print(
    json.dumps(
        {
            "gelu_x100": (nn.GELU()(x) * 100).tolist(),
            "layernorm": nn.LayerNorm(4)(tiny).tolist(),
            "conv_shape": list(conv(img).shape),
            "conv_has_bias": int(conv.bias is not None),
        }
    )
)
