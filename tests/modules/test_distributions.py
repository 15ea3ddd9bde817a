import mindspore
import numpy as np
import pytest
import torch
from harness import as_function, assert_same, load, load_converted, ms_compat, randn
from scipy.stats import ks_2samp

IMPORT = "import torch.distributions as D\n"
MOMENTS = "p.mean, p.variance, p.stddev"
# Each is built from a tensor `a` of shape (2, 3), and judges a `value` made from `x`.
CASES = {
    "D.Normal(a, a.exp())": ("x", f"{MOMENTS}, p.mode, p.cdf(x), p.icdf(x.sigmoid())"),
    "D.normal.Normal(loc=0, scale=a.exp(), validate_args=False)": ("x", "p.loc, p.perplexity()"),
    "D.Laplace(a, a.exp())": ("x", f"{MOMENTS}, p.cdf(x), p.icdf(x.sigmoid())"),
    "D.Uniform(-9 * a.exp() - 4, 4.0)": ("x", f"{MOMENTS}, p.cdf(x), p.icdf(x.sigmoid())"),
    "D.Gamma(a.exp(), 2)": ("x.exp()", f"{MOMENTS}, p.mode"),
    "D.Exponential(a.exp())": ("x.exp()", f"{MOMENTS}, p.cdf(x.exp()), p.icdf(x.sigmoid())"),
    "D.Dirichlet(a.exp())": ("x.softmax(-1)", MOMENTS),
    "D.Beta(a.exp(), 2.0)": ("x.sigmoid()", f"{MOMENTS}, p.mode"),
    "D.Independent(D.Normal(a, 1.5), 1)": ("x", MOMENTS),
    "D.MultivariateNormal(a, a.T @ a + torch.eye(3))": ("x", f"{MOMENTS}, p.precision_matrix, p.scale_tril"),
    "D.MultivariateNormal(a[0], scale_tril=torch.diag_embed(a.exp()))": ("x", "p.covariance_matrix"),
    "D.MultivariateNormal(a, precision_matrix=a.T @ a + torch.eye(3))": ("x", "p.covariance_matrix"),
    "D.Bernoulli(a.sigmoid())": ("(x > 0).float()", f"{MOMENTS}, p.logits, p.mode"),
    "D.Bernoulli(logits=a)": ("(x > 0).float()", "p.probs"),
    "D.Categorical(a.exp())": ("x.argmax(-1)", "p.logits, p.probs, p.mode"),
    "D.categorical.Categorical(logits=a)": ("x.argmax(-1)", "p.logits, p.probs"),
    "D.OneHotCategorical(logits=a)": ("F.one_hot(x.argmax(-1), 3)", f"{MOMENTS}"),
    "D.OneHotCategoricalStraightThrough(a.exp())": ("F.one_hot(x.argmax(-1), 3)", "p.has_rsample"),
}
GUMBEL = "D.Gumbel(a, a.exp())"


@pytest.mark.parametrize("build", CASES)
def test_formulas(build):
    value, extras = CASES[build]
    assert_same(
        f"{IMPORT}def build(a):\n    return {build}\np, q = build(a), build(a * 0.5 + 0.3)\n"
        f"shapes = tuple(p.batch_shape), tuple(p.event_shape), tuple(p.expand((4, "
        f"*p.batch_shape)).sample().shape)\n"
        f"shapes, p.log_prob({value}), p.entropy(), D.kl_divergence(p, q), {extras}",
        a=randn(2, 3),
        x=randn(4, 2, 3),
        atol=1e-4,
    )


def test_gumbel():
    assert_same(
        f"{IMPORT}p = {GUMBEL}\np.log_prob(x), p.cdf(x), p.entropy(), {MOMENTS}", a=randn(3), x=randn(2, 3)
    )


@pytest.mark.parametrize("build", [*CASES, GUMBEL])
def test_samples(build):
    source = as_function(f"{IMPORT}a = torch.tensor({randn(2, 3).tolist()})\n{build}.sample((500,))", {})
    torch.manual_seed(0), mindspore.set_seed(0)
    want, got = load(source).run().numpy(), load_converted(source)[0].run().asnumpy()
    assert (want.shape, want.dtype) == (got.shape, got.dtype)
    assert ks_2samp(want, got, method="asymp").pvalue.min() > 1e-4


@pytest.mark.parametrize("name", ["Normal", "Gamma", "Beta"])
def test_the_gradient_of_a_sample_estimates_that_of_the_mean(name):
    mindspore.set_seed(0)
    kind, start = getattr(ms_compat, name), mindspore.tensor(2.0)
    estimate = mindspore.grad(lambda a: kind(a, 3.0).rsample((4000,)).mean())(start)
    assert estimate.item() == pytest.approx(
        mindspore.grad(lambda a: kind(a, 3.0).mean * 1)(start).item(), rel=0.05
    )


def test_masked_choices():
    assert_same(
        f"{IMPORT}p = D.Categorical(logits=a.masked_fill(a > 0.5, -math.inf))\nq = D.Categorical(logits=a)\n"
        "p.entropy(), p.log_prob(a.argmin(-1)), D.kl_divergence(p, q), D.kl_divergence(q, p)",
        a=np.array([[1, 0, -1], [0, 0.2, 0.3]], np.float32),
        grad=False,
    )


def test_a_subclass():
    assert_same(
        """
        from torch.distributions import Distribution, Normal, constraints, kl_divergence, register_kl
        from torch.distributions.utils import broadcast_all

        class Point(Distribution):
            arg_constraints = {"at": constraints.real}

            def __init__(self, at):
                self.at, _ = broadcast_all(at, torch.ones(2, 1))
                super().__init__(self.at.shape)

            def rsample(self, sample_shape=()):
                return self.at.expand(self._extended_shape(sample_shape))

        @register_kl(Point, Normal)
        def divergence(p, q):
            return -q.log_prob(p.at)

        Point(a).sample((2,)), kl_divergence(Point(a), Normal(0, 1))
        """,
        a=randn(3),
    )


@pytest.mark.parametrize(
    ("name", "arguments"), [("Normal", (0, -1)), ("Bernoulli", (2,)), ("Uniform", (1, 0))]
)
def test_bad_arguments_are_refused(name, arguments):
    with pytest.raises(ValueError, match=name):
        getattr(ms_compat, name)(*arguments)
