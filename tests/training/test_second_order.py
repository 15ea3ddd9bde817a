"""Gradient penalties: a second derivative is right or raises, and is never silently wrong."""

import pytest
from harness import assert_same, randn

PENALTY = """
x, w = nn.Parameter(x), nn.Parameter(w)
h = x * x.cos() * w[0, 0]
(slope,) = torch.autograd.grad(({}).sin().sum(), x, create_graph=True)
(slope * slope).sum().backward()
x.grad, w.grad
"""
EXACT = [
    "h.reshape(6, -1)",
    "h.view(-1)",
    "h.flatten(1)",
    "h.unsqueeze(1).squeeze(1)",
    "h.transpose(1, 2)",
    "h.permute(3, 0, 1, 2).reshape(4, -1)",
    "h[:, :1].expand(2, 3, 4, 4)",
    "h[1]",
    "h[:, 1:, ::2]",
    "h[..., 1]",
    "h.chunk(2, 2)[1]",
    "torch.cat([h, h * 2], 1)",
    "torch.stack([h, h * 2], 1)",
    "h.sum((1, 3))",
    "h.mean(1)",
    "h.mean((2, 3), keepdim=True)",
    "h.mean()",
    "h * w[0]",
    "h + w[:, :1]",
    "h / (2 + w * w)",
    "h.flatten(1).norm(2, dim=1)",
    "h.view(-1, 4) @ w",
    "h.view(-1, 4) @ w.t()",
    "h @ w",
    "w @ h",
    "h.transpose(2, 3) * h.view(2, 3, 4, 4) + h",
    "h @ h",
    "h.sum(2)",
    "h.sum(3)",
    "torch.einsum('bcij,jk->bik', h, w)",
    "torch.addmm(w, h[0, 0].t(), w.t())",
    "F.linear(h, w).sum() + (h @ w).sum()",
    "torch.bmm(h[0], h[1].transpose(1, 2))",
    "F.linear(h.view(-1, 4), w, w[0])",
    "F.linear(h, w, w[0])",
    "F.linear(h[0], w)",
    "F.conv2d(h[:, :2], w.view(2, 2, 2, 2), w[0, :2], 2, 1)",
    "F.conv1d(h[0, :, :2], w.view(4, 2, 2))",
    "F.conv_transpose2d(h[:, :2], w.view(2, 2, 2, 2), stride=2)",
    "F.batch_norm(h, None, None, w[0, :3], w[1, :3], True)",
    "F.instance_norm(h)",
    "F.pad(h, (1, 1, 1, 1))",
    "F.relu(h) + F.leaky_relu(h, 0.2)",
    "torch.tanh(h) * torch.sigmoid(h)",
    "F.softplus(h) + F.silu(h) + F.gelu(h)",
    "F.mse_loss(h, x)",
    "F.binary_cross_entropy_with_logits(h, torch.ones_like(h))",
    "h.abs().sqrt() + h.exp() + h.clamp(0, 1) + h.sign()",
]
REFUSED = [
    "h @ w[0] + w[1] @ h",
    "h.repeat(1, 2, 1, 1)",
    "h[0, 0, 0] @ w[0]",
    "F.layer_norm(h, (4,), w[0], w[1])",
    "F.group_norm(h, 1, w[0, :3], w[1, :3])",
    "F.avg_pool2d(h, 2)",
    "F.max_pool2d(h, 2)",
    "F.adaptive_avg_pool2d(h, 1)",
    "F.interpolate(h, scale_factor=2)",
    "F.softmax(h, 1)",
    "F.cross_entropy(h.view(2, -1), torch.tensor([1, 5]))",
    "F.linear(h, w * 2)",
]


def check(expression):
    assert_same(
        PENALTY.format(expression), grad=False, rtol=1e-3, atol=1e-3, x=randn(2, 3, 4, 4), w=randn(4, 4) / 2
    )


@pytest.mark.parametrize("expression", EXACT)
def test_exact(expression):
    check(expression)


@pytest.mark.xfail(raises=RuntimeError, reason="MindSpore has no second derivative for it, and says so")
@pytest.mark.parametrize("expression", REFUSED)
def test_refused(expression):
    check(expression)


def test_a_first_derivative_needs_no_second():
    code = "x = nn.Parameter(x)\ntorch.autograd.grad(x.repeat(2).sin().sum(), x, create_graph=True)"
    assert_same(code, grad=False, x=randn(3))


@pytest.mark.parametrize("layer", ["F.linear(t, p[0], p[1])", "t @ p[0] + p[1]"])
def test_learning_to_learn(layer):
    code = f"""
        first = fast = [nn.Parameter(w), nn.Parameter(w[0].clone())]
        def loss(p):
            t = x
            for _ in range(2):
                t = torch.sin({layer})
            return F.mse_loss(t, x)
        for _ in range(2):
            fast = [p - g for p, g in zip(fast, torch.autograd.grad(loss(fast), fast, create_graph=True))]
        loss(fast).backward()
        [p.grad for p in first]
    """
    assert_same(code, grad=False, x=randn(5, 4), w=randn(4, 4) / 2)


def test_third_derivative():
    code = """
        x, w = nn.Parameter(x), nn.Parameter(w)
        out = torch.sin(torch.sin(F.linear(x, w)) @ w).mean(1)
        for _ in range(2):
            (out,) = torch.autograd.grad(out.sum(), x, create_graph=True)
        (out * out).mean().backward()
        w.grad
    """
    assert_same(code, grad=False, x=randn(5, 4), w=randn(4, 4) / 2)
