"""The ordinary loop: zero_grad, backward, read .grad, step."""

import json

import numpy as np
import torch
from torch import nn

rng = np.random.RandomState(0)
x = torch.from_numpy(rng.randn(6, 3).astype(np.float32))
y = torch.from_numpy(rng.randn(6, 1).astype(np.float32))


class Line(nn.Module):
    def __init__(self):
        super().__init__()
        self.w = nn.Parameter(torch.from_numpy(rng.randn(3, 1).astype(np.float32)))

    def forward(self, x):
        return x @ self.w


net = Line()
opt = torch.optim.Adam(net.parameters(), lr=0.1, weight_decay=0.05)
losses, grads = [], []
for _ in range(4):
    opt.zero_grad()
    loss = ((net(x) - y) ** 2).mean()
    loss.backward()
    grads.append(net.w.grad.abs().sum().item())
    opt.step()
    losses.append(loss.item())
print(json.dumps({"loss": losses, "grad": grads, "w": net.w.tolist()}))
