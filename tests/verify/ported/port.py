"""`Classic`, as someone would port it to MindSpore's own layers."""

from mindspore import nn, ops


class Port(nn.Cell):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(10, 4)
        self.conv = nn.Conv1d(4, 6, 3, pad_mode="valid", has_bias=True)
        self.bn = nn.BatchNorm1d(6, affine=False)
        self.norm = nn.LayerNorm((6,), epsilon=1e-5)
        self.dropout = nn.Dropout(p=0.1)
        self.fc = nn.Dense(6, 2)

    def construct(self, ids):
        features = self.conv(self.embed(ids).swapaxes(1, 2))
        features = self.bn(ops.amax(features, 2))
        return self.fc(self.dropout(self.norm(features)))
