"""Indexed loops over a ModuleList: the first three can iterate directly, the last cannot."""

import json

import torch
from torch import nn


class Scale(nn.Module):
    def __init__(self, factor):
        super().__init__()
        self.factor = factor

    def project(self, x):
        return x * self.factor, x + self.factor

    def forward(self, x):
        return x * self.factor


class Decoder(nn.Module):
    def __init__(self, depth):
        super().__init__()
        self.depth = depth
        self.early = depth - 1
        self.blocks = nn.ModuleList([])
        for k in range(depth):
            self.blocks.append(Scale(k + 2.0))
        self.gates = nn.ModuleList([Scale(0.5) for _ in range(depth)])

    def cache(self, x):
        keys, values = [], []
        for i in range(self.depth):
            block = self.blocks[i]
            key, value = block.project(x)
            keys.append(key)
            values.append(value)
        return torch.cat(keys, dim=-1), torch.cat(values, dim=-1)

    def forward(self, x):
        for i in range(len(self.blocks)):
            x = self.blocks[i](x) + i
        for i in range(self.depth):
            x = self.gates[i](self.blocks[i](x))
        for i in range(self.early):
            x = self.blocks[i](x)
        return x


net, x = Decoder(3), torch.tensor([[1.0, 2.0]])
print(json.dumps({"out": net(x).tolist(), "cache": [t.tolist() for t in net.cache(x)]}))
