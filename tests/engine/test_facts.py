"""What the analysis concludes. In each snippet, `probe(...)` holds the expression that is asked about."""

import ast
import textwrap
from pathlib import Path

import pytest

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.index import ProjectIndex
from pt2ms.analysis.summary import summarize
from pt2ms.analysis.tree import last_name
from pt2ms.mappings.table import BUILT_IN

ROOT = Path("/project").absolute()


def probed(source, **others):
    files = {
        "main": f"import numpy as np\nimport torch\nfrom torch import nn\n{textwrap.dedent(source)}",
        **others,
    }
    paths = {
        ROOT / f"{name.replace('__', '/').replace('INIT', '__init__')}.py": text
        for name, text in files.items()
    }
    index = ProjectIndex(summarize(path, text) for path, text in paths.items())
    facts = Facts(str(ROOT / "main.py"), index, BUILT_IN)
    return facts, next(call.args[0] for call in facts.tree.all(ast.Call) if last_name(call) == "probe")


@pytest.mark.parametrize(
    ("source", "tag"),
    [
        ("x = np.ones(2)\nx = torch.from_numpy(x)\nprobe(x)", "TENSOR"),
        ("x = torch.ones(2)\nx = x.numpy()\nprobe(x)", "NUMPY"),
        ("x = torch.ones(2)\nif c:\n    x = x.numpy()\nprobe(x)", "UNKNOWN"),
        ("x = torch.ones(2)\nif c:\n    x = x.numpy()\nelse:\n    probe(x)", "TENSOR"),
        ("x = torch.ones(2)\nfor _ in r:\n    probe(x)\n    x = x.numpy()", "UNKNOWN"),
        ("n = 0\nfor _ in r:\n    n += 1\nprobe(n)", "INT"),
        ("n = 0\nfor _ in r:\n    m = n + torch.ones(1)\n    probe(n)\n    n = m", "UNKNOWN"),
        ("xs = []\nxs.append(torch.ones(1))\nfor i, x in enumerate(xs):\n    probe(x)", "TENSOR"),
        ("b, c = torch.ones(2, 3).size()\nprobe(c)", "INT"),
        ("def f(x: 'list[int]', y: np.ndarray):\n    probe(y)", "NUMPY"),
        ("def f(x):\n    x.unsqueeze(0)\n    probe(x)", "TENSOR"),
        ("def f():\n    return np.ones(1), torch.ones(1)\nprobe(f()[1])", "TENSOR"),
        ("x = 1\ndef f():\n    global x\n    x = np.ones(1)\nprobe(x)", "UNKNOWN"),
        ("class A:\n    def __init__(self):\n        self.m = nn.ReLU()\nprobe(A().m)", "CELL"),
        ("x = 1\nys = [probe(x) for x in torch.ones(2)]", "TENSOR"),
    ],
)
def test_kind(source, tag):
    facts, node = probed(source)
    assert facts.kind(node).tag.name == tag


def test_kinds_follow_attributes_and_returns_across_files():
    facts, node = probed(
        "from lib import Base\nclass A(Base):\n    def f(self):\n        probe(self.table)",
        lib__INIT="from .base import *",
        lib__base="from .make import make\nclass Base:\n    def __init__(self):\n        self.table = make()",
        lib__make="import numpy\ndef make():\n    return numpy.ones(2)",
    )
    assert facts.kind(node).tag.name == "NUMPY"


@pytest.mark.parametrize(
    ("source", "others"),
    [
        ("import torch.nn.functional as G\nprobe(G.relu)", {}),
        ("from torch.nn.functional import *\nprobe(relu)", {}),
        ("G = nn.functional\nprobe(G.relu)", {}),
        ("from common import *\nprobe(F.relu)", {"common": "import torch.nn.functional as F"}),
        ("import common\nprobe(common.act)", {"common": "from torch.nn.functional import relu as act"}),
        (
            "from a import act\nprobe(act)",
            {"a": "from b import *", "b": "from a import *\nfrom torch.nn.functional import relu as act"},
        ),
        ("try:\n    import torch.nn.functional as F\nexcept ImportError:\n    F = None\nprobe(F.relu)", {}),
    ],
)
def test_names_resolve(source, others):
    facts, node = probed(source, **others)
    assert facts.qualified(node) == "torch.nn.functional.relu"


def test_long_chains_of_imports_and_bases():
    chain = {f"m{n}": f"from m{n + 1} import *\nclass C{n}(C{n + 1}): pass" for n in range(1500)}
    facts, node = probed(
        "from m0 import *\nprobe(C0())", **chain, m1500="from torch.nn import Module as C1500"
    )
    assert facts.kind(node).is_cell


@pytest.mark.parametrize(
    ("steps", "is_private"),
    [
        ("y = x * 2", True),
        ("y = x", False),
        ("y = x.view(-1)", False),
        ("y = (x * 2).view(-1)", True),
        ("y = x * 2; z = y", False),
        ("y = x * 2; z = y[0]", False),
        ("y = x * 2; z = y.sum()", True),
        ("y = x * 2; w = y", True),
        ("y = x * 2; z.append(y)", False),
        ("y = x * 2; self.last = y", False),
        ("y = x * 2; y = self.unknown(y)", True),
        ("y = self.unknown(x)", False),
        ("y = self.linear(x); y = self.drop(y)", True),
        ("y = self.drop(x)", False),
        ("z = x * 2; y = self.drop(z)", False),
        ("y = self.cached()", False),
        ("y = torch.from_numpy(z)", False),
        ("y = x * 2; z = y.numpy()", False),
    ],
)
def test_private_tensors(steps, is_private):
    facts, node = probed(f"""
        class A(nn.Module):
            def __init__(self, unknown):
                self.unknown, self.cache = unknown, torch.ones(1)
                self.linear = nn.Linear(1, 1)
                self.drop = nn.Dropout()

            def cached(self):
                return self.cache

            def forward(self, x, z):
                {steps}
                probe(y)
                return z
    """)
    assert facts.aliases.is_private(node) is is_private
