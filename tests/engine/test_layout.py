"""Rewrites in awkward places: the text around them stays, and the result is valid Python."""

import pytest

import pt2ms

CELL = "class A(nn.Cell):\n    def __init__(self):"


def body(source):
    """The converted text of a snippet, without the imports."""
    result = pt2ms.convert_source(f"import torch\nfrom torch import nn\n{source}")
    assert pt2ms.convert_source(result.code).code == result.code
    lines = result.code.splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith(("import ", "from ", "torch = ")))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("n = (a + b).size(0)\n", "n = (a + b).shape[0]\n"),
        ("n = (a if c else b).size()[0]\n", "n = (a if c else b).shape[0]\n"),
        ("n = (y := a).size(0)\n", "n = (y := a).shape[0]\n"),
        ("名 = '中文'; n = 张.size(0)  # 注\n", "名 = '中文'; n = 张.shape[0]  # 注\n"),
        ("y = (a + b).cuda() * 2\n", "y = (a + b) * 2\n"),
        ("y = (a +\n     b).cuda()\n", "y = (a +\n     b)\n"),
        ("y = (a  # why\n     .size(0))\n", "y = (a.shape[0])  # why\n"),
        ("s = f'{x.size(0)} {x.size(0)!r:>4}'\n", "s = f'{x.shape[0]} {x.shape[0]!r:>4}'\n"),
        ('s = f"""a\n  {x.size(0)} b\n{y.size(1)}"""\n', 's = f"""a\n  {x.shape[0]} b\n{y.shape[1]}"""\n'),
        ('s = (f"{a}"\n     f"{x.size(0)}")\n', 's = (f"{a}"\n     f"{x.shape[0]}")\n'),
        ('s = f"""{a}\n{x.size(\n0)}"""\n', 's = f"""{a}\n{x.shape[0]}"""\n'),
        ("s = f'a\\\n{x.size(0)}'\n", "s = f'a\\\n{x.shape[0]}'\n"),
        ("if c: x = x.cuda()\n", "if c: pass\n"),
        ("if c:\n    x = x.cuda()  # move\n    y.cuda()\n", "if c:\n    # move\n    pass\n"),
        ("a = 1; x.cuda(); b = 2\n", "a = 1; pass; b = 2\n"),
        ("a = 1\nx.cuda()", "a = 1\n"),
        ("@torch.jit.script  # fast\ndef f(x):\n    return x\n", "# fast\ndef f(x):\n    return x\n"),
        (
            "class A(nn.Module):\n    def __init__(self): super().__init__()",
            f"{CELL} super().__init__(); self.training = True",
        ),
        (
            "class A(nn.Module):\n    def __init__(self):\n        super().__init__()",
            f"{CELL}\n        super().__init__()\n        self.training = True",
        ),
        (
            "class A(nn.Module):\n\tdef  forward (self): pass\n",
            "class A(nn.Cell):\n\tdef __init__(self):\n\t\tsuper().__init__()\n\t\tself.training = True\n\n"
            "\tdef  construct (self): pass\n",
        ),
        ("m = nn.ModuleList(f(i) for i in r)\n", "m = nn.CellList([f(i) for i in r])\n"),
        ("m = nn.ModuleList((a, b))\n", "m = nn.CellList([a, b])\n"),
        ("m = nn.ModuleList(modules=[a])\n", "m = nn.CellList([a])\n"),
        ("m = nn.ModuleList(None)\n", "m = nn.CellList()\n"),
        ("list = 1\nm = nn.ModuleList(a)\n", "list = 1\nm = nn.CellList(builtins.list(a))\n"),
        (
            'def f(a: Literal["torch"], b: "torch.fx.Node"): pass\n',
            'def f(a: Literal["torch"], b: "object"): pass\n',
        ),
        (
            'A = list["torch.Tensor"]; b = c["torch.Tensor"]\n',
            'A = list["mindspore.Tensor"]; b = c["torch.Tensor"]\n',
        ),
        ("def f(torch):\n    return torch.cat(a)\n", "def f(torch):\n    return torch.cat(a)\n"),
    ],
)
def test_exact_text(before, after):
    assert body(before) == after


@pytest.mark.parametrize(
    ("before", "line"),
    [
        ("y = torch.fx.wrap_all(a)  # mine\n", 0),
        ("y = torch.fx.wrap_all(a) + \\\n    2\n", 1),
        ('y = torch.fx.wrap_all("""a\nb""")\n', 1),
        ("y = [\n    torch.fx.wrap_all(a),\n]\n", 1),
    ],
)
def test_a_mark_goes_on_the_first_line_that_can_hold_one(before, line):
    after = body(before).splitlines()
    assert [number for number, text in enumerate(after) if "TODO(pt2ms): torch.fx.wrap_all:" in text] == [
        line
    ]
    assert [text.partition("  # TODO")[0] for text in after] == before.splitlines()


def test_generated_quotes_do_not_end_an_f_string():
    source = 'class T:\n    def forward(self): pass\ns = f"{thing.forward(1)}"\n'
    assert "f\"{ms_compat.member(thing, 'forward')(1)}\"" in body(source)


def test_a_long_chain_outside_any_rewrite_converts():
    terms = " or ".join(["x.size(0)"] * 3000)
    assert body(f"y = {terms}\n") == f"y = {terms.replace('size(0)', 'shape[0]')}\n"


@pytest.mark.parametrize("operator", [" or ", " + ", " "])
def test_a_long_chain_inside_a_rewrite_is_refused(operator):
    terms = operator.join(["'a'"] * (9000 if operator != " + " else 500))
    with pytest.raises(pt2ms.SourceError, match="line 2: nested"):
        pt2ms.convert_source(f"import torch\ny = x.size({terms})\n")


def test_a_long_run_of_assignments_converts():
    steps = "    x = x + 1\n" * 3000
    assert body(f"def f(x):\n{steps}    return x.size(0)\n").endswith("return x.shape[0]\n")
