"""What must not be reported, and what takes more than one function or file to see."""

import textwrap

import mindspore
import pytest
import torch

import pt2ms
from pt2ms.checks.attributes import INHERITED
from pt2ms.checks.leftovers import ONLY_IN_TORCH_NN
from pt2ms.mappings.reserved import RESERVED

HEADER = "import random\nimport mindspore\nfrom mindspore import nn, ops\n"


def cell(init="pass", construct="return x", rest="", parameters=""):
    init, construct = (textwrap.indent(part, " " * 8) for part in (init, construct))
    return (
        f"{HEADER}class Net(nn.Cell):\n    def __init__(self{parameters}):\n"
        f"        super().__init__()\n{init}\n"
        f"    def construct(self, x):\n{construct}\n{rest}\n"
    )


def found(source, mode="graph"):
    return [problem.name for problem in pt2ms.check_source(source, mode=mode)]


INNOCENT = {
    "attribute of a subclass": cell(
        construct="return self.y",
        rest="class B(Net):\n    def __init__(self):\n        super().__init__()\n        self.y = 1",
    ),
    "attribute from outside": cell(construct="return self.y", rest="Net().y = 1"),
    "attribute of the class": cell(construct="return self.y", rest="    y: int = 1"),
    "buffer": cell("self.register_buffer('y', ops.ones(1))", "return self.y"),
    "computed name": cell("setattr(self, 'y' + '1', 1)", "return self.y1"),
    "hasattr": cell(construct="return self.y if hasattr(self, 'y') else x"),
    "inherited": cell(construct="return self.training, self.cells()"),
    "unseen base": cell(construct="return self.weight").replace("nn.Cell", "nn.Dense"),
    "guarded None": cell("self.l = nn.CellList()\nif act:\n    self.l.append(act)", parameters=", act=None"),
    "filtered None": cell("self.l = nn.CellList([c for c in (nn.ReLU(), None) if c])"),
    "list wrapped later": cell("self.l = [nn.Dense(1, 1)]\nself.l = nn.CellList(self.l)"),
    "list of attributes": cell("self.a = nn.Dense(1, 1)\nself.l = [self.a]"),
    "list without state": cell("self.l = [nn.MaxPool2d(k) for k in (2, 3)]"),
    "forward behind construct": cell(
        construct="return self.forward(x)", rest="    def forward(self, x):\n        return x"
    ),
    "MindIR": HEADER + "graph = mindspore.load('net.mindir')",
    "not compiled": cell(rest="    def save(self):\n        with open('f') as f:\n            del f"),
    "constexpr": cell(construct="return size()", rest="@ops.constexpr\ndef size():\n    return len({1, 2})"),
    "fixed condition": cell(construct="if False:  # @jit.cond: True\n    return x\nreturn x + len({1})"),
    "jit_class": cell(
        construct="with Scope():\n    return x", rest="@mindspore.jit_class\nclass Scope:\n    pass"
    ),
    "two ifs on a setting": cell(
        "self.f = True",
        "for i in range(2):\n    if self.f:\n        y = x\n    if self.f:\n        x = y\nreturn x",
    ),
    "shape on self": cell(construct="self.n = x.shape[0]\nreturn x.reshape(self.n, -1)"),
    "lazy cache": cell("self.c = None", "if self.c is None:\n    self.c = x * 2\nreturn self.c"),
    "counter": cell("self.n = 0", "self.n += 1\nreturn x * self.n"),
    "exact ratio": cell(construct="return x[: int(x.shape[0] * 0.25)]"),
    "permutation": cell(construct="return x.transpose(1, 0), x.transpose(0, 2, 1)"),
    "limit raised": cell(
        construct="for _ in range(600):\n    x = x + 1\nreturn x", rest="mindspore.set_recursion_limit(2000)"
    ),
    "default overridden": cell(
        "self.n = n", "for _ in range(self.n):\n    x = x + 1\nreturn x", "Net(3)", ", n=900"
    ),
    "suppressed": cell(construct="return x + random.random()  # pt2ms: ignore[todo-mark, graph-host-value]"),
    "all suppressed": cell(construct="return self.y + random.random()  # pt2ms: ignore"),
}


@pytest.mark.parametrize("source", INNOCENT.values(), ids=INNOCENT)
def test_no_false_alarm(source):
    assert found(source) == []


def test_a_comment_suppresses_only_what_it_names():
    source = cell(construct="return self.y + random.random()  # pt2ms: ignore[graph-host-value]")
    assert found(source) == ["undefined-attribute"]


@pytest.mark.parametrize(
    ("init", "parameters", "hint"),
    [
        ("scale = 2", "", "sets a local `scale` on line 7"),
        ("pass", ", scale", "takes `scale`"),
        ("self.scales = 2", "", "`self.scales`"),
    ],
)
def test_hint_for_an_undefined_attribute(init, parameters, hint):
    [problem] = pt2ms.check_source(cell(init, "return x * self.scale", parameters=parameters))
    assert hint in problem.remedy


@pytest.mark.parametrize(
    ("loops", "rounds"),
    [
        ("for _ in range(self.rows):\n    for _ in range(self.columns):\n        x = x + 1", 810),
        ("for _ in range(300):\n    x = x + 1\nfor _ in range(300):\n    x = x + 1", 600),
        ("x = sum([x for _ in range(2 * 400)])", 800),
        ("i = 0\nwhile i < 1200:\n    i += 2", 600),
    ],
)
def test_rounds_are_counted_from_constants_and_constructor_arguments(loops, rounds):
    source = cell(
        "self.rows, self.columns = rows, side**2", f"{loops}\nreturn x", "Net(10)", ", rows, side=9"
    )
    [problem] = pt2ms.check_source(source)
    assert f"unrolls {rounds} rounds" in problem.message


def test_a_long_sequential_cell_is_a_loop_too():
    assert found(cell("self.all = nn.SequentialCell([nn.ReLU() for _ in range(700)])")) == ["call-depth"]


def test_jit_is_checked_in_pynative_mode():
    source = (
        HEADER + "def noise():\n    return random.random()\n@mindspore.jit\ndef f(x):\n    return x + noise()"
    )
    assert found(source, "pynative") == ["graph-host-value"]
    assert found(source.replace("@mindspore.jit\n", ""), "graph") == []


def test_calls_and_arguments_are_followed_across_files(tmp_path):
    files = {
        "tools.py": "import random\ndef noise():\n    return random.random()\n"
        "def unused():\n    return random.random()",
        "net.py": "from tools import noise\n"
        + cell("self.n = n", "for _ in range(self.n):\n    x = x + noise()\nreturn x", parameters=", n"),
        "main.py": "import net\nmodel = net.Net(n=700)",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    problems = pt2ms.check_paths(tmp_path, mode="graph").problems
    assert [(p.path.name, p.line, p.name) for p in problems] == [
        ("net.py", 10, "call-depth"),
        ("tools.py", 3, "graph-host-value"),
    ]


def test_pytorch_code_says_what_convert_fixes():
    source = """\
        import torch
        import timm

        class Net(torch.nn.Module):
            def forward(self, x):
                return timm.create_model(x)
    """
    assert [(p.line, p.name, p.fixed_by) for p in pt2ms.check_source(textwrap.dedent(source))] == [
        (1, "torch-name", "imports"),
        (2, "torch-name", None),
        (4, "torch-name", "module-to-cell"),
        (5, "missing-construct", "forward-to-construct"),
        (6, "torch-name", None),
    ]


def test_the_lists_of_names_match_both_frameworks():
    public = {
        name for base in (mindspore.nn.Cell(), torch.nn.Module()) for name in dir(base) if name[0] != "_"
    }
    assert public - RESERVED == INHERITED
    assert all(hasattr(torch.nn, name) and not hasattr(mindspore.nn, name) for name in ONLY_IN_TORCH_NN)
