"""A small model with one of everything that verify has to handle."""

import torch
import torch.nn.functional as F
from torch import nn


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.conv = nn.Conv2d(width, width, 3, padding=1)
        self.norm = nn.BatchNorm2d(width, momentum=0.1)
        self.activation = nn.LeakyReLU(0.1)

    def forward(self, x):
        out = self.activation(self.norm(self.conv(x)))
        out += x
        return out


class Attention(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm = nn.LayerNorm(width, eps=1e-5)
        self.query = nn.Linear(width, width)
        self.value = nn.Linear(width, width, bias=True)
        self.gain = nn.Parameter(torch.ones(width))
        self.register_buffer("ramp", torch.arange(width) / 10)
        self.drop = nn.Dropout(0.2)

    def forward(self, tokens):
        normed = self.norm(tokens + self.ramp)
        scores = self.query(normed) @ normed.transpose(1, 2)
        weights = scores.softmax(-1)
        mixed = weights @ self.value(normed)
        return tokens + self.drop(mixed) * self.gain


class Net(nn.Module):
    def __init__(self, width=4):
        super().__init__()
        self.stem = nn.Conv2d(3, width, 1)
        self.blocks = nn.Sequential(Block(width), Block(width))
        self.attention = Attention(width)
        self.head = nn.Linear(width, 3)

    def forward(self, image):
        features = self.blocks(self.stem(image * 0.5))
        tokens = features.flatten(2).transpose(1, 2)
        pooled = self.attention(tokens).mean(1)
        return self.head(pooled)


class Noisy(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(10, 4)
        self.recur = nn.LSTM(4, 4, 2, dropout=0.3)
        self.encode = nn.TransformerEncoderLayer(4, 2, 8)
        self.register_buffer("projection", torch.randn(4, 4), persistent=False)

    def forward(self, ids, scale, mask=None):
        hidden, _ = self.recur(self.embed(ids) @ self.projection)
        hidden = F.dropout(self.encode(hidden), 0.4, self.training) * scale
        hidden = hidden + torch.randn_like(hidden) * torch.bernoulli(torch.full_like(hidden, 0.5))
        if self.training:
            hidden = hidden * hidden.new_empty(4).uniform_(1, 2)
        return {"hidden": hidden.masked_fill(mask, 0), "best": hidden.argmax(-1)}, None


class Shuffled(nn.Linear):
    def forward(self, x):
        return super().forward(x[torch.randperm(len(x))] if self.training else x)


class Classic(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(10, 4)
        self.conv = nn.Conv1d(4, 6, 3)
        self.bn = nn.BatchNorm1d(6, affine=False)
        self.classifier = nn.Sequential(nn.LayerNorm(6), nn.Dropout(0.1), nn.Linear(6, 2))

    def forward(self, ids):
        x = self.conv(self.embed(ids).transpose(1, 2))
        return self.classifier(self.bn(x.amax(2)))


class Deep(nn.Module):
    def __init__(self):
        super().__init__()
        layers = [(nn.Linear(8, 8), nn.BatchNorm1d(8), nn.ReLU()) for _ in range(16)]
        self.layers = nn.Sequential(*sum(layers, ()))

    def forward(self, x):
        return self.layers(x * 2)


class Masked(nn.Module):
    def forward(self, x, mask):
        return (F.dropout(x) + torch.randn_like(x)).masked_fill(mask, 0), [None, x.argmax(1)]
