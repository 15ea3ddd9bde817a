"""What users do with layers and functions besides calling them once."""

# ruff: noqa: E501 (the snippets are source text)

import numpy as np
import pytest
from harness import assert_same, assert_same_module, randn

IMAGE, TABLE = randn(2, 4, 5, 6), randn(5, 4)
LABELS = np.array([0, 3, 2, 2, 1])

NO_SECOND_DERIVATIVE = pytest.mark.xfail(reason="MindSpore's kernel has none on CPU.", raises=RuntimeError)

SNIPPETS = {
    "in place through an alias": "y = x * 2\nz = y[0]\nnn.LeakyReLU(0.1, inplace=True)(y)\ny, z",
    "in place on a slice": "y = x * 2\nF.elu(y[:, 1], inplace=True)\ny",
    "residual after in place": "y = x * 2\nnn.ReLU(True)(y) * 3 + y",
    "trailing underscores": """
        a, b, c, d, e, f, g = x * 1, x * 2, x * 3, x * 4, x * 5, x * 6, x * 7
        F.relu_(a), F.leaky_relu_(b, 0.3), F.elu_(c), F.hardtanh_(d, -2, 1), F.threshold_(e, 0.1, 3)
        torch.selu_(f), torch.celu_(g, alpha=2.0)
        a, b, c, d, e, f, g
    """,
    "dropout in place": "y = x * 2\nF.dropout(y, 1.0, inplace=True)\ny",
    "relu keeps NaN": "F.relu(x.detach() * math.nan), nn.ReLU()(x.detach() * math.nan)",
    "long windows": "F.max_pool1d(x.flatten(1).repeat(1, 5), 600), F.avg_pool1d(x.flatten(1).repeat(1, 5), 300)",
    "connectionist loss": """
        scores, padded = x[0].permute(2, 0, 1).log_softmax(2), torch.tensor([[1, 1, 2], [3, 0, 0], [4, 4, 4], [2, 1, 0]])
        batch = F.ctc_loss(scores, padded, (6, 5, 3, 6), (3, 1, 3, 2), reduction="none", zero_infinity=True)
        batch, F.ctc_loss(scores[:, 0], padded[0, :2], torch.tensor(6), torch.tensor(2), blank=4)
    """,
    "bags at offsets": """
        offsets = torch.tensor([0, 2, 2, 5])
        bags = [F.embedding_bag(labels, t, offsets, mode=mode, include_last_offset=True) for mode in ("mean", "max")]
        bags, F.embedding_bag(labels, t, offsets[:2], mode="sum", per_sample_weights=t[:, 0], padding_idx=2)
    """,
    "default distance": "F.triplet_margin_with_distance_loss(t, t * 2, -t / 2, swap=True, reduction='none')",
    "padding copies": "y = F.pad(x, (0, 0))\nz = F.pad(x, (-1, 0))\ny.add_(1), z.add_(1)\nx * 1",
    "masked classes": "F.cross_entropy(t.masked_fill(torch.arange(4) == 1, -math.inf)[:4], labels[:4])",
    "nothing selected": """
        none = t[t[:, 0] > 99].detach()
        F.mse_loss(none, none, reduction="sum"), nn.L1Loss()(none, none), F.smooth_l1_loss(none, none, False)
    """,
    "certain probabilities": """
        chances = t[0] * 0 + torch.tensor([0.0, 1.0, 1e-20, 1.0])
        F.binary_cross_entropy(chances, torch.tensor([1.0, 0.0, 1.0, 1.0]))
    """,
    "zero vectors": "F.normalize(t * 0, eps=0.1), F.cosine_similarity(t * 0, t, eps=0.1), F.lp_pool2d(x * 0, 2, 2)",
    "sliced statistics": """
        mean, variance = torch.zeros(9), torch.ones(9)
        F.batch_norm(x, mean[2:6], variance[:4], training=True), mean, variance
    """,
    "sizes from NumPy and tensors": """
        n, size = np.int64(2), torch.tensor([3, 4])
        a = F.max_pool2d(x, n), F.avg_pool2d(x, [n, n]), F.adaptive_avg_pool2d(x, size[0].item()), F.pad(x, [n, 0])
        a, F.interpolate(x, size=list(size)), F.interpolate(x, scale_factor=n), F.one_hot(labels, labels.max() + 2)
    """,
    "sizes from shapes": "F.avg_pool2d(x, x.size()[2:]), F.interpolate(x, t.shape, mode='bilinear')",
    "plain resizing": """
        a = F.interpolate(x, scale_factor=2), F.upsample(x, (3, 9), mode="bilinear", align_corners=True)
        a, F.interpolate(x, (7, 2), mode="bilinear", align_corners=None), F.upsample_nearest(x, 7), F.upsample_bilinear(x, 7)
    """,
    "masks and bytes": """
        mask = (x > 0).to(torch.uint8)
        F.interpolate(mask, (3, 8)), F.pad(x > 0, (1, 0), value=True), F.pad(labels, (1, 2), value=-1), F.relu(labels - 2)
    """,
    "softmax spellings": """
        a = x.softmax(1), x.log_softmax(dim=-1), torch.softmax(x, axis=0), F.softmax(t), F.log_softmax(t, 1, 3)
        a, x.softmax(-1, torch.float64), F.softmax(x, 1, dtype=torch.float64), x.relu(), F.sigmoid(x), F.tanh(x)
    """,
    "twins under torch": """
        w, no = t[0], None
        a = torch.layer_norm(t, [4], w, w, 1e-3, False), torch.group_norm(x, 2, w, w, 1e-3, False)
        b = torch.batch_norm(x, w, w, no, no, True, 0.1, 1e-3, False), torch.embedding(t, labels)
        c = torch.instance_norm(x, w, w, no, no, True, 0.1, 1e-3, False), torch.dropout(x, 0.5, False)
        a, b, c, torch.max_pool2d(x, 2), F.max_pool2d_with_indices(x, 2), torch.conv_tbc(x[0], x[1].mT[:2], t[:, 0], 1)
    """,
    "functions as values": "[f(x) for f in (F.relu, F.gelu, F.silu, F.softsign, torch.relu, F.mish, F.glu)]",
    "private names": """
        from torch.nn.common_types import _size_2_t
        from torch.nn.modules.utils import _ntuple, _pair, _quadruple, _reverse_repeat_tuple, _single, _triple
        sizes = _pair(3), _pair([1, 2]), _single(4), _triple(None), _quadruple(1), _ntuple(5)(0.5), _pair(range(2))
        numbers = F._Reduction.get_enum("sum"), F._Reduction.legacy_get_enum(None, False)
        sizes, numbers, F._Reduction.legacy_get_string(False, None), _reverse_repeat_tuple((1, 2), 2), bool(_size_2_t)
    """,
    "class hierarchy": """
        layers = [nn.BatchNorm2d(2), nn.SyncBatchNorm(2), nn.InstanceNorm2d(2), nn.ReLU6(), nn.ZeroPad2d(1), nn.ReLU()]
        layers += [nn.ReLU(bool(1)), nn.ConvTranspose1d(1, 1, 1), nn.BCELoss(), nn.Linear(1, 1, device="cpu")]
        bases = [nn.modules.batchnorm._BatchNorm, nn.modules.batchnorm._NormBase, nn.Hardtanh, nn.ConstantPad2d]
        bases += [nn.ReLU, nn.modules.conv._ConvNd, nn.Conv1d, nn.modules.loss._WeightedLoss, nn.Linear]
        [[isinstance(layer, base) for base in bases] for layer in layers]
    """,
    "reset_parameters": """
        layers = nn.ModuleList([nn.Linear(3, 2), nn.GroupNorm(1, 2), nn.BatchNorm1d(2)])
        for layer in layers:
            nn.init.constant_(layer.weight, 5)
            layer.reset_parameters()
        [bool(layer.weight.max() <= 1) for layer in layers]
    """,
    "old checkpoints lack the counter": """
        layer = nn.BatchNorm1d(4)
        state = {key: t[0].abs() for key in ("weight", "bias", "running_mean", "running_var")}
        layer.load_state_dict(state)
        layer.eval()(t).detach()
    """,
    "counters are separate": """
        first, second = nn.BatchNorm1d(4), nn.BatchNorm1d(4)
        first(t), first(t), second(t)
        first.running_mean = first.running_mean * 2
        first(t)
        first.num_batches_tracked, second.num_batches_tracked, first.running_mean, len(list(first.parameters()))
    """,
    "halfway between pixels": """
        grid = torch.stack([torch.linspace(-2, 2, 17), torch.linspace(1, -1, 17)], -1).expand(2, 1, 17, 2)
        modes = [(padding, align) for padding in ("zeros", "border", "reflection") for align in (False, True)]
        [F.grid_sample(x[:, :, :2, :4], grid, "nearest", *mode) for mode in modes]
    """,
    "reflecting one pixel": "F.grid_sample(x[..., :1], x[..., :2], 'bilinear', 'reflection', True)",
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SNIPPETS)
def test_snippet(name):
    assert_same(SNIPPETS[name], x=IMAGE, t=TABLE, labels=LABELS)


@pytest.mark.parametrize(
    "call",
    [
        "F.leaky_relu(F.instance_norm(h), 0.2)",
        "F.batch_norm(h, None, None, t[:, 0], training=True, eps=0.1)",
        pytest.param("F.avg_pool2d(h, 2)", marks=NO_SECOND_DERIVATIVE),
        pytest.param("F.interpolate(h, scale_factor=2)", marks=NO_SECOND_DERIVATIVE),
        "F.pad(h, (1, 1))",
        pytest.param("F.conv_transpose2d(h, w, stride=2, padding=1)", marks=NO_SECOND_DERIVATIVE),
        pytest.param("F.layer_norm(h, [6])", marks=NO_SECOND_DERIVATIVE),
        pytest.param("F.group_norm(h, 5)", marks=NO_SECOND_DERIVATIVE),
        pytest.param("F.max_pool2d(h, 2)", marks=NO_SECOND_DERIVATIVE),
        pytest.param("F.adaptive_avg_pool2d(h, [2, 2])", marks=NO_SECOND_DERIVATIVE),
        pytest.param("F.avg_pool3d(h, 2, 1)", marks=pytest.mark.xfail(reason="Wrong, with no error.")),
        pytest.param("F.linear(h, h[0, 0])", marks=pytest.mark.xfail(reason="Wrong, with no error.")),
        "F.prelu(h, w[:, 0, 0, 0])",
        "F.softplus(F.elu(F.silu(h), 0.5))",
    ],
)
def test_second_derivatives(call):
    """As in a gradient penalty."""
    code = f"""
        gradient = torch.autograd.grad  # The harness loads helpers late, and this one starts the tape.
        x = x.detach().requires_grad_()
        w = (t[:, :, None, None] / 3).detach().requires_grad_()
        h = F.conv2d(x, w)
        (slope,) = gradient({call}.sin().sum(), x, create_graph=True)
        gradient(slope.square().mean(), w)[0]
    """
    assert_same(code, x=IMAGE, t=TABLE, grad=False)


@pytest.mark.xfail(reason="The plain kernels drop NaN.", raises=AssertionError)
def test_max_pooling_keeps_nan():
    assert_same("x[0, 0, 0, 1] = math.nan\nF.max_pool2d(x, 2)", x=IMAGE, grad=False)


def test_probing_for_reset_parameters():
    assert_same("hasattr(nn.Linear(3, 2), 'reset_parameters')")


MODELS = {
    "attributes changed later": """
        model = nn.Sequential(nn.Conv2d(4, 4, 3), nn.BatchNorm2d(4), nn.MaxPool2d(2), nn.Dropout(0.5))
        model[0].stride, model[0].padding, model[0].dilation, model[0].bias = (2, 1), 2, (1, 2), None
        model[1].momentum, model[1].eps, model[2].ceil_mode, model[3].p = 0.6, 0.1, True, 0
        model
    """,
    "statistics frozen later": "layer = nn.BatchNorm2d(4)\nlayer.track_running_stats = False\nlayer",
    "subclass with _conv_forward": """
        class Standardised(nn.Conv2d):
            def reset_parameters(self):
                super().reset_parameters()
                nn.init.ones_(self.bias)

            def forward(self, x):
                return self._conv_forward(x, self.weight - self.weight.mean(), self.bias) + super().forward(x)

        Standardised(4, 2, 3, padding=1, padding_mode="circular")
    """,
    "subclasses of private bases": """
        from torch.nn.modules.batchnorm import _BatchNorm
        from torch.nn.modules.conv import _ConvNd
        from torch.nn.modules.utils import _pair

        class Conv(_ConvNd):
            def __init__(self):
                super().__init__(4, 2, _pair(3), _pair(1), _pair(1), _pair(1), False, _pair(0), 1, True, "zeros")

            def forward(self, x):
                return F.conv2d(x, self.weight, self.bias, self.stride, self.padding, self.dilation, self.groups)

        class Norm(_BatchNorm):
            def _check_input_dim(self, input):
                assert input.dim() == 4

        nn.Sequential(Norm(4), Conv())
    """,
    "batch norm written out": """
        class Norm(nn.BatchNorm2d):
            def forward(self, x):
                if self.training:
                    self.num_batches_tracked += 1
                    self.running_var = self.running_var * 0.5
                return F.batch_norm(x, self.running_mean, self.running_var, self.weight, self.bias, self.training, 0.3)

        Norm(4)
    """,
    "subclass of Linear": """
        class Scaled(nn.Linear):
            def __init__(self):
                super().__init__(np.prod([2, 3]), 2)
                self.reset_parameters()

            def forward(self, x):
                return super().forward(x) * (2 if self.training else 3)

        Scaled()
    """,
    "bases initialised by name": """
        class Options:
            def __init__(self, scale):
                self.scale = scale

        class Conv(nn.Conv2d, Options):
            def __init__(self):
                nn.Conv2d.__init__(self, 4, 2, 1)
                Options.__init__(self, 3)

            def forward(self, x):
                return nn.Conv2d.forward(self, x) * self.scale

        class Dense(nn.Linear, Options):
            def __init__(self):
                nn.Linear.__init__(self, 6, 2)
                nn.Linear.reset_parameters(self)

        nn.Sequential(Conv(), Dense())
    """,
    "output_size": """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.up = nn.ConvTranspose2d(4, 2, 3, 2, 1)

            def forward(self, x):
                return self.up(x, output_size=(10, 11)), self.up(x, output_size=[2, 2, 9, 12])

        Net()
    """,
    "convert_sync_batchnorm": """
        model = nn.Sequential(nn.Conv2d(4, 2, 1), nn.Sequential(nn.BatchNorm2d(2, momentum=0.4)))
        model = nn.SyncBatchNorm.convert_sync_batchnorm(model)
        assert isinstance(model[1][0], nn.SyncBatchNorm)
        model
    """,
    "weight norm": "nn.Sequential(*map(nn.utils.weight_norm, [nn.Conv2d(4, 2, 1), nn.Linear(6, 2)]))",
    "lazy layers": """
        model = nn.Sequential(nn.LazyConv2d(2, 3), nn.LazyBatchNorm2d(), nn.LazyConvTranspose2d(3, 2, bias=False))
        model.extend([nn.LazyInstanceNorm2d(), nn.Flatten(), nn.LazyLinear(2)])
        weights = list(model.parameters())
        model(torch.ones(2, 4, 5, 6))
        assert weights[0].shape == (2, 4, 3, 3) and type(model[0]) is nn.Conv2d and model[5].in_features == 60
        model
    """,
    "lazy layers from a checkpoint": """
        model = nn.Sequential(nn.LazyConv2d(2, 3, groups=2), nn.LazyBatchNorm2d(affine=False))
        sized = nn.Sequential(nn.Conv2d(4, 2, 3, groups=2), nn.BatchNorm2d(2, affine=False))
        model.load_state_dict(sized.state_dict())
        model
    """,
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", MODELS)
def test_model(name):
    assert_same_module(MODELS[name], IMAGE)


@pytest.mark.parametrize(("dtype", "precision"), [("float64", 1e-6), ("float16", 2e-2), ("bfloat16", 1e-1)])
def test_other_precisions(dtype, precision):
    code = f"""
        x, w, b, scores = (each.to(torch.{dtype}) for each in (x, x[:, :, :2, :2], x[0, :2, 0, 0], x[0, 0]))
        layers = [nn.BatchNorm2d(4), nn.InstanceNorm2d(4), nn.LayerNorm(6), nn.RMSNorm(6), nn.PReLU(), nn.SELU()]
        layers += [nn.MaxPool2d(2), nn.AvgPool2d(2), nn.AdaptiveAvgPool2d([2, 3]), nn.ZeroPad2d(1), nn.ReLU6()]
        layers += [nn.ReflectionPad2d(1), nn.Upsample(scale_factor=2, mode="bilinear"), nn.LeakyReLU(), nn.Mish()]
        layers += [nn.Hardswish(), nn.Softplus(), nn.Dropout(1), nn.LogSoftmax()]
        products = F.conv2d(x, w, b), F.conv_transpose2d(x, w.transpose(0, 1)), F.cross_entropy(scores, labels)
        [layer.to(x.dtype)(x) for layer in layers], products, F.normalize(x)
    """
    with pytest.warns(UserWarning, match="Implicit dimension"):
        assert_same(code, x=IMAGE, labels=LABELS, rtol=precision, atol=precision)


@pytest.mark.parametrize(
    "call",
    [
        "F.cross_entropy(t, labels - 1)",
        "F.cross_entropy(t, labels + 1)",
        "F.cross_entropy(t, labels[:1])",
        "F.binary_cross_entropy_with_logits(t, t[:, :1])",
        "F.smooth_l1_loss(t, t, reduction='average')",
        "nn.BatchNorm1d(4)(t[:1])",
        "nn.BatchNorm2d(4)(t)",
        "nn.LayerNorm(5)(t)",
        "nn.Conv2d(3, 4, 1, groups=2)",
        "nn.Conv2d(3, 4, 1, 2, 'same')",
        "F.interpolate(t[None], 3, 2.0)",
        "F.pad(t, (4, 0), 'reflect')",
        "F.dropout(t, 1.5)",
    ],
)
def test_bad_input_is_refused(call):
    code = f"""
        try:
            {call}
            refused = False
        except (ValueError, RuntimeError, IndexError):
            refused = True
        assert refused
        refused
    """
    assert_same(code, t=TABLE, labels=LABELS)
