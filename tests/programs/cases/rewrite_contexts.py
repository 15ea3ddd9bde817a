"""Places where a rewrite breaks syntax: assignment targets, comprehensions, an import alone in a block."""

from __future__ import annotations

import json

import numpy as np
import torch
import torch.backends.cudnn as cudnn

if np.pi > 3:
    import torch.nn.functional as F

cudnn.benchmark = True
mats = [torch.from_numpy(np.arange(4, dtype=np.float32).reshape(2, 2) - k) for k in (1, 2)]
flipped = [torch.transpose(m, dim1=0, dim0=1) for m in mats]
table = {str(i): F.relu(m).tolist() for i, m in enumerate(flipped)}
print(json.dumps({"table": table, "doc": __doc__[:6]}))
