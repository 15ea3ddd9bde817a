"""What holds for any module, with all codemods or with one alone. Modules are assembled at random."""

import builtins
import io
import symtable
import tokenize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pt2ms

IMPORTS = [
    "import torch\nfrom torch import nn\nimport torch.nn.functional as F\n",
    '"""Text."""\nimport os, torch, torch.nn as nn  # both\nfrom torch.nn import functional as F\nops = 1\n',
    "try:\n    import torch\nexcept ImportError:\n    torch = None\nnn = torch.nn\nF = nn.functional\n",
]
EXPRESSIONS = [
    "torch.cat([{}, {}], 1)",
    "torch.zeros(\n    {},  # rows\n    {},\n    device='cpu',  # dropped\n)",
    "F.softmax({},  # input\n    dim=1)",
    "F.relu({}, inplace=True)",
    "({}).size(0)",
    "({}  # first\n    ).detach().repeat(1, 2)",
    "({}).cuda()",
    "({}).std()",
    "({}).add_({})",
    "({})[:, ::2, {}]",
    "torch.fx.unknown({})",
    "self.layers[0].forward({})",
    "({} if x else {})",
    "-({}) ** ({})",
    "~({})",
    "[{} for _ in range(2)]",
    "(lambda: {})",
]
STATEMENTS = [
    "x = {}",
    "x += {}  # grows",
    "x[0] = x[1:] = {}",
    "self.seen = {}",
    "self.phase = {}",
    "if self.layers[0] is not None: x = x.cuda(); y = {}",
    "for i in range(len(self.layers)):\n    # each\n    layer = self.layers[i]  # named\n    layer({})",
    "with torch.no_grad():\n    torch.cuda.empty_cache()  # gone\n{}",
    "self.load_state_dict(torch.load({}))",
    "print(f'{{x.size(0):3d}} {{x:.2f}}', {})",
]
MODEL = """
class Net(nn.Module):  # a model
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([None, nn.ReLU(True)])
        self.register_buffer("seen", torch.zeros(1))

    def forward(self, x, y):
"""


def filled(templates, parts):
    return st.builds(str.format, st.sampled_from(templates), parts, parts)


expressions = st.recursive(
    st.sampled_from(["x", "y", "2"]), lambda inner: filled(EXPRESSIONS, inner), max_leaves=5
)


@st.composite
def modules(draw):
    statements = draw(st.lists(filled(STATEMENTS, expressions), min_size=1, max_size=4))
    body = "".join(f"        {line}\n" for statement in statements for line in statement.split("\n"))
    text = draw(st.sampled_from(IMPORTS)) + MODEL + body
    text = text.replace("    ", draw(st.sampled_from(["    ", "\t"])))
    return text.removesuffix(draw(st.sampled_from(["", "\n"]))).replace(
        "\n", draw(st.sampled_from(["\n", "\r\n"]))
    )


def comments(code):
    tokens = tokenize.generate_tokens(io.StringIO(code, newline=None).readline)
    return [token.string for token in tokens if token.type == tokenize.COMMENT]


def undefined_names(code):
    top = symtable.symtable(code, "module", "exec")
    tables, used = [top], set()
    for table in tables:
        tables += table.get_children()
        used |= {
            symbol.get_name()
            for symbol in table.get_symbols()
            if symbol.is_global() and symbol.is_referenced()
        }
    defined = {
        symbol.get_name() for symbol in top.get_symbols() if symbol.is_assigned() or symbol.is_imported()
    }
    return used - defined - set(dir(builtins))


def check(source, **options):
    code = pt2ms.convert_source(source, **options).code
    assert not undefined_names(code)
    kept = "\n".join(comments(code))
    assert all(kept.count(comment) >= comments(source).count(comment) for comment in comments(source))
    assert code.count("\r\n") == (code.count("\n") if "\r\n" in source else 0)
    assert pt2ms.convert_source(code, **options).code == code
    return code


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(modules(), st.sampled_from(["pynative", "graph"]))
def test_all_codemods(source, mode):
    assert "import torch" not in check(source, mode=mode)


@pytest.mark.parametrize("name", [codemod.name for codemod in pt2ms.CODEMODS])
@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(modules())
def test_each_codemod_alone(name, source):
    check(source, select=[name])
