import torch.nn.functional as F
from torch import nn


class BarNet(nn.Module):
    def __init__(self, width=8):
        super().__init__()
        self.conv = nn.Conv2d(1, width, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(width)
        self.head = nn.Linear(width, 3)

    def forward(self, images):
        features = F.relu(self.norm(self.conv(images)))
        return self.head(F.adaptive_max_pool2d(features, 1).flatten(1))
