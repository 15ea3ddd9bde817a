"""Why each helper exists: the nearest plain MindSpore spelling fails or gives something else."""

# ruff: noqa: E501 (one comparison a line)

import re

import numpy as np
import pytest
from harness import assert_differs, randn

from pt2ms.mappings.tables import functional, layers

INPUTS = {
    "k": np.array([[-100, -5.2, -3, -1], [0, 3, 6, 100]], np.float32),
    "t": randn(4, 4),
    "y": np.array([0, 3, 2, 1]),
    "x0": randn(2, 5),
    "x1": randn(2, 2, 5),
    "x2": randn(2, 2, 5, 5),
    "x3": randn(2, 2, 5, 5, 5),
}
# `F.name(...)` stands against `ops.name(...)`, and `nn.Name` against MindSpore's, unless a second spelling follows.
# A line with # stands for one, two and three dimensions; x# is a batch and s# a single sample.
COMPARISONS = """
F.linear(t, t, t[:1]) | ops.dense(t, t, t[:1])
F.bilinear(t, t, t[:, None] * t)
F.conv#d(x#[0], x#)
F.conv_transpose#d(x#, x#)
F.conv_tbc(x1, x1.swapaxes(1, 2), t[0, :2])
F.embedding(y, t, 0)
F.embedding_bag(y[None], t)
F.one_hot(y)
F.relu(t * 1, True)
F.relu_(t * 1)
F.silu(t * 1, True)
F.hardsigmoid(t * 1, True)
F.threshold(t * 1, 0.5, 1.0, True)
F.elu(t, 0.5)
F.celu(t * 1, 2, True)
F.selu(t)
F.gelu(t.to(BFLOAT16)).float()
F.softplus(t.to(BFLOAT16)).float()
F.softsign(y)
F.glu(t, dim=0)
F.tanhshrink(k) * 1e4 - k * 1e4 - 1e4
F.softshrink(t.double())
F.hardshrink(t.double())
F.logsigmoid(k)
F.mish(k)
F.hardswish(k)
F.hardtanh(k)
F.relu6(k)
F.leaky_relu(k, 0.1)
F.rrelu(k)
F.prelu(t.double(), t[0].double())
F.softmax(x2)
F.log_softmax(x2)
F.softmin(x2)
F.gumbel_softmax(t, t.sum() * 0 + 1).shape
F.dropout(t, 1.0)
F.dropout#d(x#, 0.0, True, True)
F.alpha_dropout(t)
F.feature_alpha_dropout(t)
F.batch_norm(t, None, None, None, None, True)
F.instance_norm(x1)
F.layer_norm(t, (4,))
F.rms_norm(t, (4,)) | ops.rms_norm(t, ops.ones(4))[0]
F.group_norm(x2.to(BFLOAT16), 2).float()
F.local_response_norm(x1, 2) | ops.lrn(x1, 1)
F.normalize(t / 100, eps=0.1) | ops.L2Normalize(1, 0.01)(t / 100)
F.max_pool#d(s#, 2)
F.avg_pool#d(x#, 2)
F.lp_pool#d(s# ** 2, 2, np.int64(2))
F.adaptive_avg_pool#d(x#, [np.int64(3)] * #)
F.adaptive_max_pool#d(x#.to(BFLOAT16), 3).float()
F.max_unpool#d(x#, (x# * 0).long(), 2, output_size=[10] * #).shape
F.fractional_max_pool2d(x2, [2, 2], [2, 2]).shape
F.fractional_max_pool3d(x3, [2, 2, 2], [2, 2, 2]).shape
F.interpolate(x2, (7, 7), mode="bicubic")
F.upsample_nearest(x2, 7)
F.upsample_bilinear(x2, 7)
F.grid_sample(x2, x2[..., :2], "bicubic")
F.affine_grid(x1[..., :3], [2, 1, 3, 3])
F.pad(x3, (1, 1, 1, 1, 1, 1), "reflect")
torch.constant_pad_nd(t, (1, 1)) | ops.constant_pad_nd(t, (1, 1))
F.unfold(x1, 2)
F.fold(t[None], (3, 3), 2)
F.channel_shuffle(x1, 2)
F.cosine_similarity(t, t, eps=9.0)
F.pairwise_distance(t, t)
F.pdist(t, 1)
F.mse_loss(t, t.T, size_average=False)
F.l1_loss(t, t.T, size_average=False)
F.smooth_l1_loss(t, t.T)
F.huber_loss(t, t.T, weight=t)
F.kl_div(t, t.T.exp())
F.poisson_nll_loss(t, t)
F.gaussian_nll_loss(t, t.T, 2.0)
F.cross_entropy(t.masked_fill(t == t[0, 1], -math.inf), y)
F.nll_loss(t.masked_fill(t == t[0, 1], -math.inf), y)
F.binary_cross_entropy(t * 0, t * 0 + 1)
F.binary_cross_entropy_with_logits(t.double(), t.double())
F.ctc_loss(x1, y[1:3], (2, 2), (1, 1))
F.soft_margin_loss(t, (y > 0).float() + (t > 9), size_average=False)
F.multilabel_soft_margin_loss(t, t, size_average=False)
F.multi_margin_loss(t[0], y[0])
F.multilabel_margin_loss(t[0], y)
F.margin_ranking_loss(t, t.T, t, size_average=False)
F.hinge_embedding_loss(t[0], y)
F.cosine_embedding_loss(t, t.T, y, size_average=False)
F.triplet_margin_loss(t, t.T, -t)
F.triplet_margin_with_distance_loss(t, t.T, -t)
nn.Linear(np.int64(4), 2)(t).shape
nn.Linear(4, 2).reset_parameters()
nn.Bilinear(4, 4, 2).in1_features | nn.BiDense(4, 4, 2).in1_features
nn.Conv#d(2, 2, 3)(x#).shape
nn.ConvTranspose#d(2, 2, 3)(x#).shape | nn.Conv#dTranspose(2, 2, 3)(x#).shape
nn.BatchNorm#d(2)(x#)
nn.InstanceNorm#d(2)(x#)
nn.SyncBatchNorm(2)(x2)
nn.GroupNorm(1, 2, affine=False).weight | mint.nn.GroupNorm(1, 2, affine=False).weight
nn.LayerNorm([4])(t / 1000)
nn.RMSNorm(4)(t)
nn.LocalResponseNorm(3, 1.0)(x2) | nn.LRN(1, 1.0, 1.0, 0.75)(x2)
list(nn.Embedding(4, 2).state_dict())
nn.EmbeddingBag(4, 2)(y[None]).shape
nn.Unflatten(dim=1, unflattened_size=(2, 2))(t)
nn.ReLU(True)(t * 1)
nn.SiLU(True)(t * 1)
nn.Hardsigmoid(True)(t * 1) | nn.HSigmoid(True)(t * 1)
nn.Hardswish()(k) | nn.HSwish()(k)
nn.ELU(0.5)(t)
nn.CELU(2, True)(t * 1)
nn.SELU()(t) | nn.SeLU()(t)
nn.GELU()(t)
nn.GLU(dim=0)(t)
nn.Mish()(k)
nn.LeakyReLU(0.1)(k)
nn.PReLU().weight
nn.RReLU(0.1, 0.9, True).inplace
nn.ReLU6()(k)
nn.Hardtanh()(k)
nn.Threshold(0.5, 1.0, True)(t * 1)
nn.Tanh()(k) * 1e4 + 1e4
nn.Tanhshrink()(k) * 1e4 - k * 1e4 - 1e4
nn.LogSigmoid()(k)
nn.Softplus()(k)
nn.Hardshrink()(t.double()) | nn.HShrink()(t.double())
nn.Softshrink()(t.double()) | nn.SoftShrink()(t.double())
nn.Softmax()(x2)
nn.LogSoftmax()(x2)
nn.Softmin()(x2)
nn.Dropout(1.0)(t)
nn.Dropout#d(1.0)(x#)
nn.AlphaDropout(0.0)(t)
nn.FeatureAlphaDropout(0.0)(t)
nn.MaxPool#d(2)(x#)
nn.AvgPool#d(2)(x#)
nn.LPPool#d(2, np.int64(2))(s# ** 2)
nn.AdaptiveAvgPool#d([np.int64(3)] * #)(x#)
nn.AdaptiveMaxPool#d(3)(x#.to(BFLOAT16)).float()
nn.MaxUnpool#d(2)(x#, (x# * 0).long(), [10] * #).shape
nn.FractionalMaxPool2d([2, 2], [2, 2])(x2).shape
nn.FractionalMaxPool3d([2, 2, 2], [2, 2, 2])(x3).shape
nn.ConstantPad#d((np.int64(1),) * 2, 0.0)(x#)
nn.ZeroPad#d((np.int64(1),) * 2 * #)(x#)
nn.ReflectionPad#d((np.int64(1),) * 2 * #)(x#)
nn.ReplicationPad#d((np.int64(1),) * 2 * #)(x#)
nn.CircularPad#d(1)(x#)
nn.Upsample(scale_factor=2)(x2)
nn.UpsamplingNearest2d(7)(x2)
nn.UpsamplingBilinear2d(7)(x2)
nn.Unfold(2)(x2)
nn.Fold((3, 3), 2)(t[None])
nn.ChannelShuffle(np.int64(2))(x1)
nn.CosineSimilarity()(t, t)
nn.PairwiseDistance()(t, t)
nn.MSELoss(size_average=False)(t, t.T)
nn.L1Loss(size_average=False)(t, t.T)
nn.SmoothL1Loss()(t, t.T)
nn.HuberLoss()(t[:0], t[:0])
nn.KLDivLoss()(t, t.T.exp())
nn.PoissonNLLLoss(size_average=False)(t, t)
nn.GaussianNLLLoss()(t, t.T, 2.0)
nn.CrossEntropyLoss()(t, y)
nn.NLLLoss()(t.masked_fill(t == t[0, 1], -math.inf), y)
nn.BCELoss()(t * 0, t * 0 + 1)
nn.BCEWithLogitsLoss((y > 0).float())(t, t)
nn.CTCLoss()(x1, y[1:3], (2, 2), (1, 1))
nn.SoftMarginLoss(size_average=False).reduction
nn.MultiLabelSoftMarginLoss(size_average=False).reduction
nn.MultiMarginLoss(size_average=False).reduction
nn.MultiLabelMarginLoss(size_average=False).reduction
nn.MarginRankingLoss(size_average=False).reduction
nn.HingeEmbeddingLoss(size_average=False).reduction
nn.CosineEmbeddingLoss(size_average=False).reduction
nn.TripletMarginLoss()(t, t.T, -t)
nn.TripletMarginWithDistanceLoss()(t[0], t[1], t[2])
nn.AdaptiveLogSoftmaxWithLoss(4, 4, [2]).head_size
nn.LazyLinear(2)(t).shape
nn.LazyConv#d(2, 1)(x#).shape
nn.LazyConvTranspose#d(2, 1)(x#).shape
nn.LazyBatchNorm#d()(x#)
nn.LazyInstanceNorm#d()(x#)
"""
LINES = [
    line.replace("s#", f"x{dims - 1}").replace("#", str(dims))
    for line in COMPARISONS.strip().split("\n")
    for dims in ((1, 2, 3) if "#" in line else (0,))
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("line", LINES)
def test_plain_spelling_differs(line):
    original, _, plain = line.partition(" | ")
    plain = (plain or original.replace("F.", "ops.")).replace("BFLOAT16", "mindspore.bfloat16")
    inputs = {name: array for name, array in INPUTS.items() if re.search(rf"\b{name}\b", line)}
    assert_differs(original.replace("BFLOAT16", "torch.bfloat16"), plain, **inputs)


def test_every_helper_has_a_comparison():
    helpers = {row.helper for row in (*functional.ROWS.values(), *layers.ROWS.values()) if row.helper}
    public = {name.removeprefix("functional_") for name in helpers if not name.startswith("_")}
    assert public - set(re.findall(r"\.(\w+)\(", " ".join(LINES))) == {"sigmoid", "tanh"}  # See tests/maths.
