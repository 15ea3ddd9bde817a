"""Scores colour images. It uses Kornia, which is built on PyTorch and which pt2ms has no rows for."""

import kornia
import torch
from torch import nn


class Scorer(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("weights", torch.tensor([1.0, 10.0, 100.0]))

    def forward(self, images):
        blue_first = kornia.color.rgb_to_bgr(images)
        return (blue_first.mean(dim=(2, 3)) * self.weights).sum(dim=1)


CHECKPOINT = "scorer.pth"

if __name__ == "__main__":
    image = torch.tensor([1.0, 2.0, 3.0]).view(1, 3, 1, 1)
    print(Scorer()(image).tolist(), CHECKPOINT)
