"""None in a ModuleList becomes an Identity cell; the guards must still skip it, and only it."""

import json

import torch
from torch import nn


class Fuse(nn.Module):
    def __init__(self):
        super().__init__()
        self.branches = nn.ModuleList([nn.ReLU(), None, nn.Identity(), nn.PReLU(init=0.5)])
        self.extras = nn.ModuleList()
        for k in range(3):
            self.extras.append(nn.Sigmoid() if k == 1 else None)

    def forward(self, x):
        total = x
        for branch in self.branches:
            if branch is not None:
                total = total + branch(x)
        for i in range(len(self.extras)):
            if self.extras[i]:
                total = total + self.extras[i](x)
        return total


net = Fuse()
print(json.dumps({"out": net(torch.tensor([-2.0, 1.0])).tolist(), "keys": list(net.state_dict())}))
