"""Random layers and initial weights agree in distribution, since the two frameworks draw other numbers."""

import numpy as np
import pytest
from harness import as_function, assert_same, load_converted

ONES = np.ones((150, 150, 2, 2, 2), np.float32)


@pytest.mark.parametrize(
    "call",
    [
        "F.dropout(x, 0.3)",
        "nn.Dropout(0.3)(x)",
        "nn.Dropout1d(0.3)(x[:, :, 0, 0])",
        "nn.Dropout2d(0.3)(x[:, :, 0])",
        "nn.Dropout3d(0.3)(x)",
        "torch.feature_dropout(x, 0.3, True)",
        "nn.AlphaDropout(0.3)(x)",
        "nn.FeatureAlphaDropout(0.3)(x)",
        "nn.RReLU(0.1, 0.9)(-x)",
        "F.gumbel_softmax(x.cumsum(-1), 0.5)[..., :1]",
        "F.gumbel_softmax(x.cumsum(-1), hard=True)[..., :1]",
        "F.fractional_max_pool2d(x[:, :, 0].flatten(2).repeat(1, 1, 2).cumsum(2) / 8, 1, (40, 3))",
    ],
)
def test_draws(call):
    """The spread within a channel tells whether its values are dropped together."""
    code = f"""
        torch.manual_seed(0)
        y = {call}
        spread = (y - y.flatten(2)[:, :, :1].reshape(y.shape[:2] + (1,) * (y.dim() - 2))).abs().mean()
        y.mean(), y.std(), y.min(), y.max(), spread, (y - {call}).abs().mean()
    """
    assert_same(code, x=ONES, grad=False, atol=0.05)


@pytest.mark.parametrize(
    "layer",
    [
        "Linear(100, 900, device='cpu')",
        "Bilinear(9, 4, 900)",
        "Conv1d(12, 900, 3, groups=3)",
        "Conv2d(4, 900, 3)",
        "ConvTranspose2d(4, 900, 2, groups=2)",
        "Embedding(300, 300, padding_idx=0)",
        "EmbeddingBag(300, 300)",
    ],
)
def test_initial_weights(layer):
    code = f"""
        torch.manual_seed(0)
        before = np.random.get_state()[1:3]
        weights = list(nn.{layer}.parameters())
        after = np.random.get_state()[1:3]
        assert (before[0] == after[0]).all() and before[1] == after[1]
        [(w.std(), w.abs().mean(), (w == 0).sum() > 100) for w in weights]
    """
    assert_same(code, rtol=0.08)


def test_dropout_follows_the_seed_and_passes_its_mask_to_the_gradient():
    code = """
        x = torch.ones(50, requires_grad=True)
        torch.manual_seed(1)
        first = F.dropout(x)
        first.sum().backward()
        torch.manual_seed(1)
        first.tolist(), F.dropout(x).tolist(), x.grad.tolist()
    """
    first, again, gradient = load_converted(as_function(code, {}))[0].run()
    assert first == again == gradient and set(first) == {0, 2}
