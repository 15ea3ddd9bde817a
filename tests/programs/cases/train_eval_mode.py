"""A new module is in training mode; eval() switches BatchNorm, and makes RReLU deterministic."""

import json

import numpy as np
import torch
from torch import nn

x = torch.from_numpy(np.arange(8, dtype=np.float32).reshape(4, 2) - 3)
bn = nn.BatchNorm1d(2, momentum=0.25)
out = {"starts_training": int(bn.training), "train": bn(x).tolist()}
bn.eval()
out["eval"] = bn(x).tolist()
out["rrelu_eval"] = nn.RReLU(0.2, 0.6).eval()(x).tolist()
print(json.dumps(out))
