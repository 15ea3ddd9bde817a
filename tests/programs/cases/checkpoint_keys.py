"""A state dict written with torch's key names must load, buffers included."""

import io
import json

import numpy as np
import torch
from torch import nn

rng = np.random.RandomState(1)
shapes = {
    "0.weight": (5, 3),
    "1.weight": (3,),
    "1.bias": (3,),
    "1.running_mean": (3,),
    "1.running_var": (3,),
    "2.weight": (3,),
    "2.bias": (3,),
}
state = {k: torch.from_numpy(rng.uniform(0.5, 1.5, s).astype(np.float32)) for k, s in shapes.items()}
state["1.num_batches_tracked"] = torch.tensor(9)
buf = io.BytesIO()
torch.save(state, buf)
buf.seek(0)
net = nn.Sequential(nn.Embedding(5, 3), nn.BatchNorm1d(3), nn.LayerNorm(3))
net.load_state_dict(torch.load(buf))
net.eval()
print(json.dumps({"keys": sorted(net.state_dict()), "out": net(torch.tensor([4, 0])).tolist()}))
