"""Augmented assignment with Python numbers must work, and must be seen through an alias."""

import json

import numpy as np
import torch

tokens = torch.from_numpy(np.array([7, 1, 7, 7, 2], dtype=np.int64))
left = (tokens == 7).sum()
alias = left
seen = []
while left > 0:
    left -= 1
    seen.append(int(left))
grid = torch.from_numpy(np.arange(6, dtype=np.float32).reshape(2, 3))
row = grid[0]
row *= 2
grid[1, 1:] += 0.5
print(json.dumps({"seen": seen, "alias": int(alias), "grid": grid.tolist()}))
