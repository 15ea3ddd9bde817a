"""int64 labels with ignore_index, integer and bool promotion, and the mean of nothing."""

import json

import numpy as np
import torch
import torch.nn.functional as F

logits = torch.from_numpy(np.random.RandomState(3).randn(4, 3).astype(np.float32))
labels = torch.from_numpy(np.array([2, -100, 0, 1], dtype=np.int64))
keep = labels >= 0
print(
    json.dumps(
        {
            "loss": F.cross_entropy(logits, labels).item(),
            "ratio": (keep.sum() / len(labels)).item(),
            "halves": torch.div(labels, 2).tolist(),
            "empty_mean": str(torch.mean(logits[labels > 5]).item()),
        }
    )
)
