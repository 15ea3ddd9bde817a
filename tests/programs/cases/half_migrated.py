"""A port that was begun by hand: it imports only MindSpore, and fails there as it stands."""

import json

import mindspore
import mindspore.nn as nn
import numpy as np


class Policy(nn.Cell):
    def __init__(self, encoder_path=None):
        super().__init__()
        self.encoder = nn.Dense(2, 2, has_bias=False)
        if encoder_path:
            self.encoder.load_state_dict(mindspore.load(encoder_path))
        self.heads = nn.CellList([nn.ReLU(), None])

    def forward(self, x):
        hidden = self.encoder(x)
        return [mindspore.ops.softmax(head(hidden), dim=-1) for head in self.heads]


weight = mindspore.Tensor(np.array([[1, 0], [0, -1]], dtype=np.float32))
mindspore.save_checkpoint([{"name": "weight", "data": weight}], "encoder.ckpt")
outputs = Policy("encoder.ckpt")(mindspore.Tensor(np.ones((1, 2), dtype=np.float32)))
print(json.dumps({"out": [o.asnumpy().tolist() for o in outputs]}))
