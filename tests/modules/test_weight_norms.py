import pytest
from harness import assert_same, assert_same_module, randn

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

IMPORTS = "from torch.nn import utils\nfrom torch.nn.utils import parametrizations, parametrize\n"
SYMMETRIC = """
class Symmetric(nn.Module):
    def forward(self, w):
        return w + w.T
"""


@pytest.mark.parametrize("package", ["utils", "parametrizations"])
@pytest.mark.parametrize(
    "call",
    [
        "weight_norm(nn.Conv1d(3, 4, 2))",
        "weight_norm(nn.Linear(3, 4), dim=None)",
        "weight_norm(nn.ConvTranspose1d(3, 4, 2), name='weight', dim=2)",
        "weight_norm(nn.GRU(3, 4), 'weight_hh_l0')",
        "spectral_norm(nn.Linear(3, 4))",
        "spectral_norm(nn.ConvTranspose1d(3, 4, 2), n_power_iterations=2)",
    ],
)
def test_norms(package, call):
    assert_same_module(f"{IMPORTS}nn.Sequential({package}.{call})", randn(2, 3, 3))


@pytest.mark.parametrize(
    "code",
    [
        "parametrizations.weight_norm(nn.Linear(3, 4))",
        "parametrizations.spectral_norm(nn.Linear(3, 4))",
    ],
)
def test_norms_compile(code):
    assert_same_module(f"{IMPORTS}nn.Sequential({code})", randn(2, 3), graph=True, train=False)


@pytest.mark.parametrize(
    "code",
    [
        "utils.weight_norm(m).weight_g.data.mul_(2)\nutils.remove_weight_norm(m)",
        "utils.spectral_norm(m)\nnn.init.ones_(m.weight)\nm(x)\nutils.remove_spectral_norm(m)",
        "parametrizations.weight_norm(m)\nm.weight = torch.eye(3) * 2\n"
        "parametrize.remove_parametrizations(m, 'weight')",
        "parametrizations.weight_norm(m).load_state_dict({'weight_g': torch.ones(3, 1), "
        "'weight_v': torch.eye(3)}, False)",
        "parametrize.register_parametrization(m, 'weight', Symmetric())\n"
        "parametrize.register_parametrization(m, 'weight', nn.Tanh())",
        "for name in ('weight', 'bias'):\n    parametrize.register_parametrization(m, name, nn.Tanh())\n"
        "parametrize.remove_parametrizations(m, 'bias', leave_parametrized=False)",
        "parametrize.register_parametrization(m, 'weight', Symmetric())\n"
        "parametrize.remove_parametrizations(m, 'weight')",
    ],
)
def test_changing_and_removing(code):
    assert_same(
        f"{IMPORTS}{SYMMETRIC}m = nn.Linear(3, 3)\n"
        f"utils.vector_to_parameters(torch.arange(12.0) / 9, m.parameters())\n"
        f"{code}\nm(x), m.state_dict(), parametrize.is_parametrized(m), isinstance(m, nn.Linear)",
        x=randn(2, 3),
    )


def test_the_underlying_functions():
    assert_same("torch._weight_norm(x, torch.norm_except_dim(x * 2, 2, 1), 1)", x=randn(2, 3))
