"""`torch.distributions`."""

from pt2ms.mappings.row import call, constant, unsupported

_CLASSES = """
    Distribution Independent Normal Laplace Gumbel Uniform Gamma Exponential Dirichlet Beta MultivariateNormal
    Bernoulli Categorical OneHotCategorical OneHotCategoricalStraightThrough
"""
_CONSTRAINTS = ("real", "positive", "nonnegative", "unit_interval", "boolean", "real_vector", "simplex")

ROWS = {
    **{f"torch.distributions.{name}": call(helper=name, returns="object") for name in _CLASSES.split()},
    "torch.distributions.kl_divergence": call(helper="kl_divergence"),
    "torch.distributions.register_kl": call(helper="register_kl", returns="object"),
    "torch.distributions.utils.broadcast_all": call(helper="broadcast_all", returns="views"),
    **{
        f"torch.distributions.utils.{name}": call(helper=name)
        for name in ("clamp_probs", "probs_to_logits", "logits_to_probs")
    },
    "torch.distributions.constraints.Constraint": call(helper="Constraint", returns="object"),
    **{
        f"torch.distributions.constraints.{name}": constant(f"ms_compat.constraint_{name}")
        for name in _CONSTRAINTS
    },
    "torch.distributions.*": unsupported(
        "subclass ms_compat.Distribution, and write `rsample` and `log_prob`"
    ),
}
