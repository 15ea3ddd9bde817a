"""The models of `paired_models_torch.py`, written directly with MindSpore's own layers."""

import mindspore
from mindspore import nn, ops


def conv_norm(width):
    return [nn.Conv2d(width, width, 3), nn.BatchNorm2d(width)]


class Residual(nn.Cell):
    def __init__(self, width):
        super().__init__()
        self.body = nn.SequentialCell([*conv_norm(width), nn.ReLU(), *conv_norm(width)])

    def construct(self, x):
        return ops.relu(self.body(x) + x)


class ResNet(nn.Cell):
    def __init__(self, width=32):
        super().__init__()
        stem = [nn.Conv2d(3, width, 3, has_bias=True), nn.ReLU(), nn.MaxPool2d(2, 2)]
        self.body = nn.SequentialCell(stem + [Residual(width) for _ in range(4)])
        self.head = nn.Dense(width, 10)

    def construct(self, x):
        return self.head(self.body(x).mean((2, 3)))


class Block(nn.Cell):
    def __init__(self, width):
        super().__init__()
        self.mix = nn.SequentialCell(nn.LayerNorm((width,)), nn.Dense(width, 3 * width))
        self.out = nn.Dense(width, width)
        hidden = [nn.Dense(width, 4 * width), nn.GELU(approximate=False), nn.Dense(4 * width, width)]
        self.mlp = nn.SequentialCell([nn.LayerNorm((width,)), *hidden, nn.Dropout(p=0.1)])
        self.future = ops.triu(ops.full((64, 64), -1e9, dtype=mindspore.float32), 1)

    def construct(self, x):
        q, k, v = self.mix(x).view(*x.shape[:2], 3, 4, -1).permute(2, 0, 3, 1, 4).unbind(0)
        weights = ops.softmax(q @ k.swapaxes(-1, -2) * q.shape[-1] ** -0.5 + self.future)
        x = x + self.out((weights @ v).swapaxes(1, 2).reshape(x.shape))
        return x + self.mlp(x)


class GPT(nn.Cell):
    def __init__(self, width=128):
        super().__init__()
        self.tokens = nn.Embedding(256, width)
        self.places = nn.Embedding(64, width)
        self.body = nn.SequentialCell([*(Block(width) for _ in range(4)), nn.Dense(width, 256)])

    def construct(self, ids):
        return self.body(self.tokens(ids) + self.places(ops.arange(ids.shape[1])))
