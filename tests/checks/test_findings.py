"""Each finding against real MindSpore: the bad example fails or differs, and the remedy works."""

import random
import subprocess
import sys
import textwrap
from dataclasses import dataclass, replace

import mindspore
import numpy as np
import pytest
from harness import load, ms_compat

import pt2ms
from pt2ms.checks import RULES, check_source

PRELUDE = """\
import collections
import dataclasses
import functools
import random
import numpy as np
import mindspore
from mindspore import Parameter, Tensor, nn, ops
"""
X = np.array([[1, 5], [3, 4]], np.float32)
BY_NAME = {rule.name: rule for rule in RULES}


@dataclass(frozen=True)
class Case:
    """The parts of a cell, and the replacements that make it right."""

    name: str
    construct: str
    remedy: dict
    error: str = ""
    """Part of the message. Without one, MindSpore must silently compute something else."""
    init: str = ""
    methods: str = ""
    top: str = ""
    run: str = "net = Net()\nnet.set_train(False)\nreturn [net(x), net(x * 2)]"
    fixed_by: str | None = None

    @property
    def bad(self):
        def block(text, depth):
            return textwrap.indent(text, "    " * depth)

        return (
            f"{PRELUDE}{self.top}\nclass Net(nn.Cell):\n    def __init__(self):\n        super().__init__()\n"
            f"{block(self.init, 2)}\n    def construct(self, x):\n{block(self.construct, 2)}\n"
            f"{block(self.methods, 1)}\ndef run(x):\n{block(self.run, 1)}\n"
        )

    @property
    def good(self):
        source = self.bad
        for old, new in self.remedy.items():
            assert old in source
            source = source.replace(old, new)
        return source


@pytest.fixture(autouse=True)
def _surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # A failed compilation leaves files behind.
    monkeypatch.setitem(sys.modules, "ms_compat", ms_compat)  # The compiler imports it again by name.


def plain(value):
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.asnumpy().round(4).tolist() if isinstance(value, mindspore.Tensor) else value


def outcome(source, mode):
    mindspore.set_context(mode=mindspore.GRAPH_MODE if mode == "graph" else mindspore.PYNATIVE_MODE)
    try:
        random.seed(0)
        return plain(load(source).run(mindspore.Tensor(X)))
    finally:
        mindspore.set_context(mode=mindspore.PYNATIVE_MODE)
        mindspore.set_recursion_limit(1000)


LAYERS = "self.layers = nn.CellList([nn.ReLU(), nn.Tanh()])"
GRADIENT = "return mindspore.grad(Net())(x)"
RAISE_LIMIT = {"class Net": "mindspore.set_recursion_limit(1200)\nclass Net"}
STEP = "def step():\n    return net(x)\ngrad = mindspore.value_and_grad(step, None, net.trainable_params())\n"

CASES = [
    Case(
        "missing-construct",
        "return self.inner(x)",
        {"def forward": "def construct"},
        "the method 'construct' is not defined",
        init="self.inner = Inner()",
        top="class Inner(nn.Cell):\n    def forward(self, x):\n        return x",
        fixed_by="forward-to-construct",
    ),
    Case(
        "missing-super-init",
        "return self.inner(x)",
        {"self.k = 2": "super().__init__()"},
        "no attribute '_params'",
        init="self.inner = Inner()",
        top="class Inner(nn.Cell):\n    def __init__(self):\n        self.k = 2\n"
        "    def construct(self, x):\n        return x",
    ),
    Case(
        "missing-super-init",
        "return self.inner(x)",
        {"self.act = nn.ReLU(); super().__init__()": "super().__init__(); self.act = nn.ReLU()"},
        "no attribute '_auto_prefix'",
        init="self.inner = Inner()",
        top="class Inner(nn.Cell):\n    def __init__(self):\n"
        "        self.act = nn.ReLU(); super().__init__()\n"
        "    def construct(self, x):\n        return x",
    ),
    Case(
        "non-cell-in-list",
        "return self.layers[0](x)",
        {"else None": "else nn.Identity()"},
        "each cell must be subclass of Cell, but got NoneType",
        init="self.layers = nn.CellList([nn.ReLU() if i else None for i in range(2)])",
        fixed_by="cell-list",
    ),
    Case(
        "non-cell-in-list",
        "return self.layers[0](x)",
        {"ops.relu": "nn.ReLU()"},
        "each cell must be subclass of Cell",
        init="self.layers = nn.CellList()\nself.layers.append(ops.relu)",
    ),
    Case(
        "non-cell-in-list",
        "return self.layers(x)",
        {"(None)": "(nn.Identity())"},
        "no attribute 'update_parameters_name'",
        init="layers = [nn.ReLU()]\nlayers.append(None)\nself.layers = nn.SequentialCell(layers)",
    ),
    Case(
        "non-cell-in-list",
        "return self.layers(x)",
        {"ops.ReLU": "nn.ReLU"},
        "the argument 'child_cell' must be 'Cell'",
        init="self.layers = nn.SequentialCell(nn.Tanh(), ops.ReLU())",
    ),
    Case(
        "cells-in-plain-list",
        "return x",
        {"[nn.Dense(2, 2)]": "nn.CellList([nn.Dense(2, 2)])"},
        init="self.layers = [nn.Dense(2, 2)]",
        run="return len(Net().trainable_params())",
    ),
    Case(
        "undefined-attribute",
        "return x + self.y",
        {" y = 2": " self.y = 2"},
        "no attribute 'y'",
        init="y = 2",
    ),
    Case(
        "load-checkpoint",
        "return x",
        {"mindspore.load(": "mindspore.load_checkpoint("},
        "should end with '.mindir'",
        run="mindspore.save_checkpoint(nn.Dense(2, 2), 'a.ckpt')\nreturn len(mindspore.load('a.ckpt'))",
        fixed_by="load-state-dict",
    ),
    Case(
        "torch-keyword",
        "return ops.softmax(x, dim=1)",
        {"dim=": "axis="},
        "unexpected keyword argument 'dim'",
        fixed_by="mindspore-keywords",
    ),
    Case("torch-name", "return F.relu(x)", {"F.": "ops."}, "name 'F' is not defined"),
    Case(
        "torch-name",
        "return self.act(x)",
        {"Sequential": "SequentialCell"},
        "no attribute 'Sequential'",
        init="self.act = nn.Sequential(nn.ReLU())",
    ),
    Case(
        "todo-mark",
        "return ms_compat.Unconverted('torch.odd')(x)  # TODO(pt2ms): torch.odd: port it",
        {"ms_compat.Unconverted('torch.odd')(x)  # TODO(pt2ms): torch.odd: port it": "x"},
        "torch.odd",
        top="import ms_compat",
    ),
    Case(
        "call-depth",
        "for _ in range(self.rows):\n    for _ in range(WIDTH):\n        x = x + 1\nreturn x",
        RAISE_LIMIT,
        "Exceed function call depth limit 1000",
        init="self.rows = 5",
        top="WIDTH = 100",
        run="return Net()(x)",
        fixed_by="graph-depth",
    ),
    Case(
        "shape-sized-loops",
        "h, w = x.shape\nrows = ()\nfor i in range(h):\n    for j in range(w):\n        rows += (x,)\n"
        "return ops.concat(rows)",
        {"h, w = x.shape": "return x.tile((x.size, 1))\n        h = w = 1"},
        "Exceed function call depth limit 1000",
        run="return Net()(ops.ones((6, 90))).shape",
    ),
    Case(
        "graph-statement",
        "try:\n    return x + 1\nexcept ValueError:\n    return x",
        {"try:": "if x.ndim:", "except ValueError:": "else:"},
        "Unsupported statement 'Try'",
    ),
    Case(
        "graph-statement",
        "y = x + 1\ndel x\nreturn y",
        {"del x": "pass"},
        "Unsupported statement 'Delete'",
        fixed_by="graph-syntax",
    ),
    Case(
        "graph-statement",
        "match x.ndim:\n    case 2: x = -x\nreturn x",
        {"match x.ndim:": "if x.ndim == 2:", "case 2: ": ""},
        "Unsupported statement 'Match'",
    ),
    Case(
        "graph-statement",
        "def bump():\n    nonlocal x; x = x + 1\nbump()\nreturn x",
        {"nonlocal x; x =": "return", " bump()\n": " x = bump()\n"},
        "Unsupported statement 'Nonlocal'",
    ),
    Case(
        "graph-statement",
        "import math\nreturn x * math.pi",
        {"import math": "pass", "import random": "import math"},
        "Unsupported statement 'Import'",
    ),
    Case(
        "graph-statement",
        "for _ in range(2):\n    x = x + 1\nelse: x = -x\nreturn x",
        {"else: ": ""},
        "statement is not supported now",
    ),
    Case(
        "graph-expression",
        "return x * (n := 2)",
        {"n := ": ""},
        "Unsupported expression 'NamedExpr'",
        fixed_by="graph-syntax",
    ),
    Case(
        "graph-expression",
        "return -x if x.ndim in {1, 2} else x",
        {"{1, 2}": "(1, 2)"},
        "Unsupported expression 'Set'",
        fixed_by="graph-syntax",
    ),
    Case(
        "graph-expression",
        "return sum(parts(x))",
        {"yield x": "return [x]"},
        "Unsupported expression 'Yield'",
        top="def parts(x):\n    yield x",
    ),
    Case(
        "graph-expression",
        "return sum([x * i * j for j in range(3) for i in range(3)])",
        {"x * i * j for j in range(3)": "sum([x * i * j for j in range(3)])"},
        "supports 1 'comprehension'",
        fixed_by="graph-syntax",
    ),
    Case(
        "graph-with",
        "with mindspore._no_grad(): y = x * 2\nreturn y",
        {"with mindspore._no_grad(): y = x * 2": "y = ops.stop_gradient(x * 2)"},
        "Only support jit_class instance",
    ),
    Case(
        "graph-self-name",
        "return self.double(x)",
        {"this": "self"},
        "The parameters number of the function is 2",
        methods="def double(this, x):\n    return x * 2",
        fixed_by="graph-syntax",
    ),
    Case(
        "graph-reversed",
        "for layer in reversed(self.layers):\n    x = layer(x)\nreturn x",
        {"reversed(self.layers)": "list(self.layers)[::-1]"},
        "Unsupported element type",
        init=LAYERS,
        fixed_by="graph-syntax",
    ),
    Case(
        "graph-reversed",
        "return [y for y in reversed([x, x * 2])]",
        {"reversed([x, x * 2])": "[x, x * 2][::-1]"},
        fixed_by="graph-syntax",
    ),
    Case(
        "graph-map-closure",
        "a, b = map(lambda y: y * x, (x, -x))\nreturn a - b",
        {"map(lambda y: y * x, (x, -x))": "[y * x for y in (x, -x)]"},
        "Closure with free variable",
        fixed_by="graph-syntax",
    ),
    Case(
        "graph-container-method",
        "skips = [x, x * 2]\nx = x + skips.pop()\nreturn x",
        {"x = x + skips.pop()": "x = x + skips[-1]"},
        "Closure with free variable",
        fixed_by="graph-syntax",
    ),
    Case("graph-container-method", "d = {'a': x, 'b': -x}\ny = d.pop('a')\nreturn y", {".pop('a')": "['a']"}),
    Case("graph-container-method", "n = [3, 1]\nn.sort()\nreturn x * n[0]", {"n.sort()": "n = sorted(n)"}),
    Case("graph-container-method", "return next(iter([x, -x]))", {"next(iter([x, -x]))": "[x, -x][0]"}),
    Case(
        "graph-loop-variable",
        "pass\nfor i in range(3):\n    y = x + i\nreturn y",
        {"pass": "y = None"},
        "cannot be used outside of the loop body",
        fixed_by="graph-variables",
    ),
    Case(
        "graph-loop-variable",
        "pass\nfor i in range(2):\n    if i == 0:\n        y = x\n    x = x + y\nreturn x",
        {"pass": "y = None"},
        "'y'",
        fixed_by="graph-variables",
    ),
    Case(
        "graph-branch-variable",
        "pass\nif x.sum() > 0:\n    y = x + 1\nreturn y",
        {"pass": "y = x"},
        "is not defined in false branch",
        fixed_by="graph-variables",
    ),
    Case(
        "graph-branch-variable",
        "pass\nif x.ndim == 2:\n    y = x + 1\nelif x.ndim == 3:\n    y = x\nreturn y",
        {"pass": "y = None"},
        "is not defined in false branch",
        fixed_by="graph-variables",
    ),
    Case(
        "graph-branch-types",
        "if x.sum() > 20:\n    y = x.sum()\nelse:\n    y = 0\nreturn y",
        {"y = 0": "y = Tensor(0.0)"},
        "Type Join Failed",
    ),
    Case(
        "graph-branch-types",
        "if x.sum() > 20:\n    return x.astype(mindspore.float32)\nreturn x.astype(mindspore.int32)",
        {"int32": "float32"},
        "Type Join Failed",
    ),
    Case(
        "graph-while-append",
        "steps = []\nwhile x.sum() < 40:\n    x = x * 2\n    steps.append(x)\nreturn ops.stack(steps)",
        {"while x.sum() < 40": "for _ in range(2)"},
        "len of input_x",
        run="return Net()(x)",
    ),
    Case(
        "graph-attribute-write",
        "self.z = x * 2\nreturn self.z + 1",
        {"self.z": "z"},
        init="self.z = None",
        fixed_by="graph-variables",
    ),
    Case(
        "graph-attribute-write",
        "self.z = x * 2\nreturn self.finish()",
        {
            "self.z = x * 2": "z = x * 2",
            "finish()": "finish(z)",
            "(self):\n        return self.": "(self, z):\n        return ",
        },
        init="self.z = ops.zeros((2, 2))",
        methods="def finish(self):\n    return self.z + 1",
    ),
    Case(
        "graph-lasting-change",
        "self.seen.append(1)\nreturn x * len(self.seen)",
        {
            "[]": "Parameter(Tensor(0.0))",
            "self.seen.append(1)": "ops.assign(self.seen, self.seen + 1)",
            "len(": "(",
        },
        init="self.seen = []",
    ),
    Case(
        "graph-lasting-change",
        "global calls; calls += 1\nreturn x * calls",
        {
            "calls = 0": "calls = Parameter(Tensor(0.0), 'n')",
            "global calls; calls += 1": "ops.assign(calls, calls + 1)",
        },
        top="calls = 0",
    ),
    Case(
        "graph-frozen-value",
        "return x * self.scale",
        {
            "scale = 1.0": "scale = Parameter(Tensor(1.0))",
            "net.scale = scale": "ops.assign(net.scale, Tensor(scale))",
        },
        init="self.scale = 1.0",
        run="net, ys = Net(), []\nfor scale in (2.0, 3.0):\n"
        "    net.scale = scale\n    ys.append(net(x) * 1)\nreturn ys",
    ),
    Case(
        "graph-frozen-value",
        "return (x * self.w).sum()",
        {"step():": "step(x):", "grad()": "grad(x)"},
        init="self.w = Parameter(Tensor(1.0))",
        run=f"net, ys = Net(), []\n{STEP}for x in (x, x * 2):\n    ys.append(grad()[0])\nreturn ys",
    ),
    Case(
        "graph-late-set-train",
        "return self.drop(x)",
        {"pass": "net.set_train(False)"},
        init="self.drop = nn.Dropout(p=0.5)",
        run="net = Net()\npass\nnet(x)\nnet.set_train(True)\nreturn bool((net(x) == x).all())",
    ),
    Case("graph-shared-write", "y = x * 2\nz = y\ny[0] = 0\nreturn z", {"return z": "return y"}),
    Case(
        "graph-shared-write",
        "y = x * 2\nrow = y[0]\nrow[0] = 0\nreturn y",
        {"row[0] = 0": "y[0, 0] = 0"},
    ),
    Case(
        "graph-shared-write",
        "ys = []\ncollect(ys, x)\nreturn ys",
        {"ys.append(x)": "return ys + [x]", "    collect(ys, x)": "    ys = collect(ys, x)"},
        top="def collect(ys, x):\n    ys.append(x)",
    ),
    Case(
        "graph-in-place",
        "y = x * 2\nz = y\ny += 1\nreturn z",
        {"y += 1": "y = y + 1"},
        fixed_by="graph-writes",
    ),
    Case(
        "graph-in-place",
        "total = 0\ntotal += x\ntotal += x\nreturn total + x",
        {"total += x": "total = total + x"},
        fixed_by="graph-writes",
    ),
    Case("graph-tensor-method", "return x.transpose(0, 1)", {"transpose": "swapaxes"}),
    Case("graph-tensor-method", "return x.max(1)[0]", {"x.max(1)": "ops.max(x, 1)"}),
    Case(
        "graph-tensor-method",
        "return x.expand(2, 2, 2)",
        {"expand(2, 2, 2)": "broadcast_to((2, 2, 2))"},
        "The parameters number of the function",
    ),
    Case(
        "graph-tensor-method",
        "return x.chunk(2, dim=1)",
        {"x.chunk(2, dim=1)": "ops.chunk(x, 2, 1)"},
        "Unsupported op",
    ),
    Case(
        "graph-host-value",
        "return x + random.random()",
        {"random.random()": "ops.rand(1)"},
        run="net = Net()\nreturn bool((net(x) == net(x)).all())",
    ),
    Case(
        "graph-float-rounding",
        "return x * int(x.shape[0] * 50 * self.share)",
        {"* int(": "* whole(", "50 * self": "50, self"},
        init="self.share = 0.29",
        top="@ops.constexpr\ndef whole(size, share):\n    return int(size * share)",
    ),
    Case(
        "graph-record",
        "pair = Pair(x * 2, x)\nreturn pair[0].sum()",
        {"Pair(x": "(x"},
        top="Pair = collections.namedtuple('Pair', 'a b')",
        run=GRADIENT,
    ),
    Case(
        "graph-record",
        "return Box(x * 2).a.sum()",
        {"Box(x * 2).a": "(x * 2)"},
        top="@dataclasses.dataclass\nclass Box:\n    a: object",
        run=GRADIENT,
    ),
    Case(
        "graph-decorator",
        "return same(x)",
        {"    @functools.wraps(f)\n": ""},
        top="def doubled(f):\n    @functools.wraps(f)\n    def wrapper(x):\n        return f(x) * 2\n"
        "    return wrapper\n@doubled\ndef same(x):\n    return x + 0",
    ),
    Case(
        "graph-super",
        "return self.inner(x)",
        {"super().construct": "super(B, self).construct"},
        "Exceed function call depth",
        init="self.inner = C()",
        top="class A(nn.Cell):\n    def construct(self, x):\n        return -x\nclass M:\n    pass\n"
        "class B(M, A):\n    def construct(self, x):\n        return super().construct(x)\n"
        "class C(B):\n    pass",
        fixed_by="graph-syntax",
    ),
    Case(
        "graph-undefined-name",
        "if x.ndim == 5:\n    x = shuffled(x)\nreturn x",
        {"shuffled": "ops.shuffle"},
        "The name 'shuffled' is not defined",
    ),
    Case(
        "graph-custom-function",
        "return Noisy.apply(x, ops.rand(2)).sum()",
        {"noise = ops.rand(2)": "pass"},
        top="import ms_compat\nclass Noisy(ms_compat.Function):\n"
        "    @staticmethod\n    def forward(ctx, x, noise):\n"
        "        noise = ops.rand(2)\n        ctx.noise = noise\n        return x * noise\n"
        "    @staticmethod\n    def backward(ctx, gradient):\n        return gradient * ctx.noise, None",
        run="value, gradient = mindspore.value_and_grad(Net())(x)\n"
        "return abs(float((gradient * x).sum() - value)) < 1e-4",
    ),
    Case(
        "graph-container-method",
        "skips = [x, x * 2]\nskip = skips.pop()\nreturn skip.sum()",
        {"skip = skips.pop()": "skip, skips = skips[-1], skips[:-1]"},
        run=GRADIENT,
        fixed_by="graph-syntax",
    ),
    Case(
        "graph-self-name",
        "return x",
        {"@staticmethod\n    def construct(": "def construct(self, "},
        "Parse Resolve convert failed",
        top="class Static(nn.Cell):\n    @staticmethod\n    def construct(x):\n        return -x",
        run="return Static()(x)",
        fixed_by="graph-syntax",
    ),
    Case(
        "graph-expression",
        "return x * dict(self.parameters_and_names())['w']",
        {"dict(self.parameters_and_names())['w']": "self.w"},
        "Unsupported expression 'Yield'",
        init="self.w = Parameter(Tensor(2.0))",
    ),
    Case("graph-identity", "y = x\nreturn -x if y is x else x", {"y is x": "y is not None"}),
]
OLD_VERSIONS = Case(
    "indexed-cell-loop",
    "for i in range(len(self.layers)):\n    x = self.layers[i](x)\nreturn x",
    {"i in range(len(self.layers))": "layer in self.layers", "self.layers[i]": "layer"},
    init=LAYERS,
    fixed_by="direct-iteration",
)


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


def test_every_rule_has_a_case():
    assert {case.name for case in (*CASES, OLD_VERSIONS)} == set(BY_NAME)


@each([*CASES, OLD_VERSIONS])
def test_finds_the_bad_example_and_not_the_remedy(case):
    found = check_source(case.bad, mode="graph")
    assert {(problem.name, problem.fixed_by) for problem in found} == {(case.name, case.fixed_by)}
    assert check_source(case.good, mode="graph") == ()
    assert bool(check_source(case.bad)) is (BY_NAME[case.name].scope != "graph")


@each(CASES)
def test_mindspore_agrees(case, tmp_path):
    mode = "graph" if BY_NAME[case.name].scope != "always" else "pynative"
    right = outcome(case.good, mode)
    if case.name == "graph-while-append":  # After this error, MindSpore may abort the process.
        start = f"mindspore.set_context(mode=mindspore.GRAPH_MODE)\nrun(Tensor({X.tolist()}))\n"
        (tmp_path / "bad.py").write_text(case.bad + start)
        assert case.error in subprocess.run([sys.executable, "bad.py"], capture_output=True, text=True).stderr
    elif case.error:
        with pytest.raises(Exception, match=case.error.replace("(", r"\(")):
            outcome(case.bad, mode)
    else:
        assert outcome(case.bad, mode) != right
    if mode == "graph":  # The remedy computes what the author saw in PyNative.
        assert outcome(case.bad, "pynative") == right


@each([case for case in (*CASES, OLD_VERSIONS) if case.fixed_by])
def test_convert_fixes_what_check_says_it_does(case):
    converted = pt2ms.convert_source(case.bad, mode="graph")
    assert not converted.findings
    assert check_source(converted.code, mode="graph") == ()
    if case.fixed_by.startswith("graph-") and case.name != "call-depth":
        assert outcome(converted.code, "graph") == outcome(case.bad, "pynative")


@each([case for case in CASES if not case.fixed_by and BY_NAME[case.name].scope != "always"])
def test_convert_marks_the_rest(case):
    converted = pt2ms.convert_source(case.bad, mode="graph")
    assert {finding.name for finding in converted.findings} == {case.name}
    assert pt2ms.convert_source(converted.code, mode="graph").code == converted.code
    assert {problem.name for problem in check_source(converted.code, mode="graph")} == {case.name}


def test_an_indexed_loop_compiles_on_this_version():
    assert outcome(OLD_VERSIONS.bad, "graph") == outcome(OLD_VERSIONS.good, "graph")


def test_just_under_the_call_depth_compiles_and_is_not_reported():
    case = replace(OLD_VERSIONS, construct="for _ in range(490):\n    pass\nreturn x", run="return Net()(x)")
    assert check_source(case.bad) == ()
    assert outcome(case.bad, "graph") == X.tolist()
    assert [problem.name for problem in check_source(case.bad.replace("490", "500"))] == ["call-depth"]
