"""Non-torch objects and strings that merely look like torch must be left alone."""

import json
from types import SimpleNamespace

import numpy as np
import torch


class Tape:
    def __init__(self, device):
        self.device, self.pos = device, 0

    def size(self):
        return 11

    def forward(self, n):
        self.pos += n
        return self.pos


args = SimpleNamespace(device="deck-b")
tape = Tape(device=args.device)
x = torch.from_numpy(np.arange(6, dtype=np.float32).reshape(2, 3))
print(
    json.dumps(
        {
            "device": tape.device,
            "size": tape.size(),
            "pos": tape.forward(3),
            "note": "call torch.cat (see C:\\users\\u) for a straightforward join",
            "rows": x.size(0),
            "numpy_size": np.zeros(4).size,
        }
    )
)
