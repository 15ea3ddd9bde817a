"""`backward`, `.grad` and the gradient switches, against PyTorch."""

import threading

import mindspore
import pytest
from harness import as_function, assert_differs, assert_same, load, load_converted, ms_compat, randn

LEAVES = "a = nn.Parameter(x)\nb = nn.Parameter(y)\n"
CASES = {
    "plain": "(a * b).sum().backward()\na.grad, b.grad",
    "one gradient for two leaves": "((a + b) ** 2).sum().backward()\na.grad.mul_(2)\na.grad, b.grad",
    "broadcast gradient": "a.sum().backward()\na.grad[0, 0] = 5\na.grad",
    "accumulation": "for k in range(3):\n    (a * b * k).sum().backward()\na.grad, b.grad",
    "unused": "(a * 2).sum().backward()\na.grad, b.grad",
    "frozen": "b.requires_grad = False\n(a * b).sum().backward()\na.grad, b.grad, b.requires_grad",
    "frozen afterwards": "z = (a * b).sum()\nb.requires_grad = False\nz.backward()\na.grad, b.grad",
    "thawed": "b.requires_grad_(False)\nb.requires_grad_()\n(a * b).sum().backward()\nb.grad",
    "plain leaf": "c = x.clone()\nc.requires_grad = True\n(c * c).sum().backward()\nc.grad, c.is_leaf",
    "made to need one": "c = torch.ones(2, 3, requires_grad=True)\n(c * x).sum().backward()\nc.grad",
    "shaped like a weight": "c = torch.zeros_like(a)\nbefore = c.requires_grad\nc.requires_grad_()\n"
    "(c * b).sum().backward()\nbefore, c.grad, a.grad",
    "leaf as the loss": "c = torch.ones(1, requires_grad=True)\nc.backward()\nc.grad",
    "given gradient": "(a * b).backward(x)\na.grad",
    "retain graph": "z = (a * b).sum()\nz.backward(retain_graph=True)\nz.backward()\na.grad",
    "inputs": "(a * b).sum().backward(inputs=[b])\na.grad, b.grad",
    "several outputs": "torch.autograd.backward([(a * b).sum(), a * a], [None, y])\na.grad, b.grad",
    "create graph": "(a**3).sum().backward(create_graph=True)\ng = a.grad\na.grad = None\n"
    "g.sum().backward()\na.grad",
    "under no_grad": "z = (a * b).sum()\nwith torch.no_grad():\n    z.backward()\na.grad",
    "assigned": "a.grad = torch.ones_like(x)\n(a * b).sum().backward()\na.grad",
    "scaled": "(a * b).sum().backward()\na.grad /= 4\nb.grad.data.mul_(3)\na.grad, b.grad",
    "data replaced": "(a * b).sum().backward()\na.grad.data = x * 2\na.grad",
    "zeroed by hand": "(a * b).sum().backward()\na.grad.zero_()\n(a * a).sum().backward()\na.grad",
    "manual update": "for _ in range(3):\n    (a * a).sum().backward()\n    with torch.no_grad():\n"
    "        a -= 0.1 * a.grad\n    a.grad = None\na.detach()",
    "update through data": "for _ in range(3):\n    (a * a).sum().backward()\n"
    "    a.data.add_(a.grad, alpha=-0.1)\na.detach()",
    "detach": "(a.detach() * b).sum().backward()\na.grad, b.grad",
    "detach in place": "h = a * 2\nh.detach_()\n(h * b).sum().backward()\na.grad, b.grad, h.requires_grad",
    "retain_grad": "h = a * 2\nh.retain_grad()\n(h * h).sum().backward()\nh.grad, a.grad",
    "retain_grad of a part": "h = a.split(1)[1]\nh.retain_grad()\n(h * h).sum().backward()\nh.grad",
    "hook": "h = a * 2\nh.register_hook(lambda g: g * 3)\nhandle = b.register_hook(lambda g: -g)\n"
    "(h * b).sum().backward()\nhandle.remove()\nb.sum().backward()\na.grad, b.grad",
    "hook after accumulation": "seen = []\n"
    "a.register_post_accumulate_grad_hook(lambda p: seen.append(p.grad.clone()))\n"
    "(a * b).sum().backward()\n(a * b).sum().backward()\nseen",
    "flags": "[(t.requires_grad, t.is_leaf, t.grad_fn is None) for t in (a, x, a * 2, a > 0, a.argmax())]",
    "float64": "c = nn.Parameter(x.double())\n(c * b).sum().backward()\nc.grad, b.grad",
    "float16": "c = nn.Parameter(x.half())\n(c.float() * 2).sum().backward()\nc.grad",
    "grad": "torch.autograd.grad((a * b).sum(), [a, b]), a.grad",
    "grad of an inner result": "h = a * 2\nk = h * h\ntorch.autograd.grad((k * h * a).sum(), (a, k, h, a))",
    "grad unused": "torch.autograd.grad(a.sum(), [a, b], allow_unused=True)",
    "grad materialized": "torch.autograd.grad(a.sum(), [a, b], materialize_grads=True)",
    "gradient penalty": "c = x.clone().requires_grad_(True)\nz = torch.sigmoid(c * a)\n"
    "g = torch.autograd.grad(z, c, torch.ones_like(z), create_graph=True)[0]\n"
    "(g * g).sum().backward()\na.grad, c.grad",
    "fast weights": "w = [a, b]\nfor _ in range(2):\n"
    "    g = torch.autograd.grad((w[0] * w[1] ** 2).sum(), w, create_graph=True)\n"
    "    w = [p - 0.1 * d for p, d in zip(w, g)]\n(w[0] * w[1]).sum().backward()\na.grad, b.grad",
    "clip norm": "(a * b).sum().backward()\nnn.utils.clip_grad_norm_([a, b], 0.5), a.grad, b.grad",
    "clip nothing": "(a * b).sum().backward()\nnn.utils.clip_grad_norm_(a, 100), a.grad",
    "clip no gradients": "nn.utils.clip_grad_norm_([a, b], 1)",
    "clip largest": "(a * b).sum().backward()\nnn.utils.clip_grad_norm_([a, b], 0.5, math.inf), a.grad",
    "clip sum": "(a * b).sum().backward()\nnn.utils.clip_grad_norm_(iter([a, b]), 0.5, norm_type=1), a.grad",
    "clip NaN": "(a * math.nan + b).sum().backward()\nnn.utils.clip_grad_norm_([a, b], 1), b.grad",
    "clip value": "(a * b).sum().backward()\nnn.utils.clip_grad_value_([a, b], 0.3)\na.grad, b.grad",
    "no_grad": "with torch.no_grad():\n    h = a * 2\n    with torch.enable_grad():\n        k = a * 2\n"
    "h.requires_grad, k.requires_grad, torch.is_grad_enabled()",
    "set_grad_enabled": "torch.set_grad_enabled(False)\nh = a * 2\nwith torch.set_grad_enabled(True):\n"
    "    k = a * 2\nafter = torch.is_grad_enabled()\ntorch.set_grad_enabled(True)\n"
    "h.requires_grad, k.requires_grad, after",
    "decorators": "@torch.no_grad()\ndef f(n):\n    return f(n - 1) if n else a * 2\n"
    "@torch.no_grad\ndef g():\n    return a * 2\n@torch.inference_mode()\ndef h():\n    return a * 2\n"
    "@torch.set_grad_enabled(False)\ndef k():\n    return a * 2\n"
    "[t.requires_grad for t in (f(2), g(), h(), k(), a * 2)]",
    "generator": "@torch.no_grad()\ndef f():\n    yield a * 2\n    yield a * 3\n"
    "[(t.requires_grad, torch.is_grad_enabled()) for t in f()]",
    "module": "m = nn.Linear(3, 1)\nm(x).sum().backward()\nkept = m.bias.grad.clone()\n"
    "m.zero_grad(set_to_none=False)\nzeros = m.bias.grad\nm.zero_grad()\nm.requires_grad_(False)\n"
    "kept, zeros, m.bias.grad, m.weight.requires_grad",
    "other objects": "import types\ndef f(o):\n    o.grad = 1\n    o.requires_grad = 2\n"
    "    return o.grad, o.requires_grad, o.backward(), o.zero_grad()\n"
    "f(types.SimpleNamespace(backward=lambda: 3, zero_grad=lambda: 4))",
    "foreach": "u, v = [x.clone(), y.clone()], [y, x]\ntorch._foreach_mul_(u, [2, 3])\n"
    "torch._foreach_add_(u, v, alpha=2)\ntorch._foreach_addcdiv_(u, v, v, value=0.5)\n"
    "torch._foreach_lerp_(u, v, 0.1)\ntorch._foreach_clamp_min_(u, 0.1)\n"
    "u, torch._foreach_sqrt(u), torch._foreach_norm(u), torch._foreach_maximum(u, v)",
}
REFUSED = {
    "not a scalar": "(a * b).backward()",
    "wrong shape": "(a * b).backward(x[0])",
    "no history": "(x * y).sum().backward()",
    "twice": "z = (a * b).sum()\nz.backward()\nz.backward()",
    "unused input": "torch.autograd.grad(a.sum(), [b])",
    "input without gradient": "torch.autograd.grad(a.sum(), [x])",
    "integers": "x.long().requires_grad_()",
    "freezing a result": "(a * 2).requires_grad_(False)",
    "gradient of another shape": "a.grad = x[0]\na",
    "infinite": "(a * math.inf).sum().backward()\nnn.utils.clip_grad_norm_(a, 1, error_if_nonfinite=True)",
}
PLAIN_FAULTS = [
    ("x.requires_grad_()\n(x * x).sum().backward()\nx.grad",) * 2,
    ("x.requires_grad",) * 2,
    ("x.is_leaf",) * 2,
    ("x.grad_fn",) * 2,
    ("x.detach_()",) * 2,
    ("x.clone().requires_grad_().shape", "ops.deepcopy(x).requires_grad_().shape"),
    ("x.requires_grad_().retain_grad()", "x.retain_grad()"),
    ("nn.Linear(1, 1).zero_grad()",) * 2,
    (
        "@torch.no_grad()\ndef f():\n    yield x * 2\nnext(f()) + x",
        "@mindspore._no_grad()\ndef f():\n    yield x * 2\nnext(f()) + x",
    ),
]


def inputs():
    return {"x": randn(2, 3, seed=1), "y": randn(2, 3, seed=2)}


@pytest.mark.filterwarnings("ignore:Using backward")
@pytest.mark.parametrize("name", CASES)
def test_same_as_pytorch(name):
    assert_same(LEAVES + CASES[name], grad=False, **inputs())


@pytest.mark.parametrize("name", REFUSED)
def test_refuses_what_pytorch_refuses(name):
    import torch

    source = as_function(LEAVES + REFUSED[name], inputs())
    for module, make in ((load(source), torch.from_numpy), (load_converted(source)[0], mindspore.Tensor)):
        with pytest.raises(RuntimeError):
            module.run(*map(make, inputs().values()))


@pytest.mark.parametrize(("original", "plain"), PLAIN_FAULTS)
def test_plain_spelling_fails(original, plain):
    assert_differs(original, plain, x=randn(3))


@pytest.mark.parametrize(
    "code",
    [
        "with torch.no_grad():\n    h = x * y\nh * x",
        "h = x * y\nh.detach_()\nh * x",
        "z = (x * x * y).sum() if x.requires_grad else None\n"
        "2 * x * y if z is None else torch.autograd.grad(z, x, create_graph=True)[0]",
    ],
)
def test_under_value_and_grad(code):
    assert_same(code, **inputs())


def test_zero_grad_resumes_the_tape_in_a_thread_and_after_value_and_grad():
    layer, x, results = mindspore.nn.Linear(2, 1), mindspore.ops.ones((3, 2)), []

    def train():
        ms_compat.zero_grad(layer)
        ms_compat.backward(layer(x).sum())
        results.append(ms_compat.grad(layer.bias).item())

    thread = threading.Thread(target=train)
    thread.start()
    thread.join()
    mindspore.grad(lambda given: layer(given))(x)
    with pytest.raises(RuntimeError, match="after value_and_grad"):
        ms_compat.backward(layer(x).sum())
    train()
    assert results == [3, 3]


def test_an_untried_mindspore_is_refused(monkeypatch):
    from pt2ms.runtime.training.tape import _start_tape

    monkeypatch.setattr(mindspore, "__version__", "2.11.0")
    with pytest.raises(RuntimeError, match=r"2\.10, and this is 2\.11\.0"):
        _start_tape()


@pytest.mark.parametrize(
    ("helper", "records"),
    [
        ("backward", True),
        ("autograd_grad", True),
        ("Adam", False),
        ("Function", False),
        ("checkpoint", False),
    ],
)
def test_only_a_backward_pass_brings_the_tape(helper, records):
    from pt2ms.support.bundler import bundle

    assert ("_start_tape()" in bundle([helper, "no_grad", "requires_grad_", "zero_grad"]).code) == records


@pytest.mark.xfail(reason="MindSpore adds to a gradient in new memory")
def test_a_held_gradient_follows_accumulation():
    code = "(a * b).sum().backward()\nheld = a.grad\n(a * b).sum().backward()\nheld"
    assert_same(LEAVES + code, grad=False, **inputs())


@pytest.mark.xfail(reason="while the tape records, MindSpore differentiates a function but not a Cell")
def test_grad_of_a_cell_beside_the_tape():
    assert mindspore.grad(mindspore.nn.Identity())(mindspore.ops.ones(1)).item() == 1


def test_the_tape_stays_off_in_graph_mode():
    from pt2ms.runtime.internals import _switch_tape
    from pt2ms.runtime.training.tape import _start_tape

    _switch_tape(False)
    mindspore.set_context(mode=mindspore.GRAPH_MODE)
    try:
        _start_tape()
        ms_compat.zero_grad(mindspore.nn.Identity())
    finally:
        mindspore.set_context(mode=mindspore.PYNATIVE_MODE)
    assert not _switch_tape(False)
