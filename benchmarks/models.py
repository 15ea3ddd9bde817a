"""Converts a model repository, and compares each model's outputs and gradients with PyTorch's.

    python benchmarks/models.py cifar   CHECKOUT       GitHub kuangliu/pytorch-cifar
    python benchmarks/models.py nanogpt CHECKOUT       GitHub karpathy/nanoGPT
    python benchmarks/models.py timm    PACKAGE_FOLDER the `timm` folder of the PyPI package
    python benchmarks/models.py timm-pretrained PACKAGE_FOLDER --outputs-only

timm needs torchvision on the PyTorch side. Each side runs in a process of its own, and the converted side
cannot import PyTorch. Outputs are compared in eval mode, and gradients in training mode with dropout off; the
error is the norm of the difference over the norm of PyTorch's. Outputs must be within 1e-4. Gradients must be
within 1e-3, or within three times the most that PyTorch's own move under four 1e-6 nudges of the input: in a
deep network, rounding puts a few ReLU inputs on the other side of zero.
"""

import argparse
import importlib
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from isolation import isolated
from model_lists import SUITES, Case

OUTPUT_TOLERANCE, GRADIENT_TOLERANCE = 1e-4, 1e-3


def first(output: Any) -> Any:
    return output[0] if isinstance(output, (tuple, list)) else output


def loss_weights(shape: Any) -> np.ndarray:
    return np.random.RandomState(0).standard_normal(tuple(shape)).astype(np.float32)


def error(want: np.ndarray, got: np.ndarray) -> float:
    assert want.shape == got.shape, f"shape {got.shape}, expected {want.shape}"
    return float(np.linalg.norm(want - got) / max(np.linalg.norm(want), 1e-12))


def build(case: Case) -> Any:
    return eval(case.expression, vars(importlib.import_module(case.module)))


def record(case: Case, target: Path, options: argparse.Namespace) -> dict[str, Any]:
    import torch

    torch.manual_seed(0)
    model = build(case)
    with torch.no_grad():
        for weight in () if case.loads else model.parameters():
            if weight.numel() and weight.min() == weight.max():  # Zeros and ones would hide a fault.
                weight += 0.05 * torch.rand_like(weight)
    truth = {"state": {key: value.numpy().copy() for key, value in model.state_dict().items()}}
    inputs = [torch.from_numpy(array) for array in case.inputs()]
    with torch.no_grad():
        truth["output"] = first(model.eval()(*inputs)).numpy()

    def gradients(nudge: float) -> dict[str, np.ndarray]:
        model.train().zero_grad()
        output = first(
            model(*(x + nudge * torch.randn_like(x) if x.is_floating_point() else x for x in inputs))
        )
        (output * torch.from_numpy(loss_weights(output.shape))).sum().backward()
        return {name: p.grad.numpy().copy() for name, p in model.named_parameters() if p.grad is not None}

    if not options.outputs_only:
        truth["gradients"] = gradients(0)
        want = flat(truth["gradients"].values())
        truth["drift"] = max(error(want, flat(gradients(1e-6).values())) for _ in range(4))
    target.write_bytes(pickle.dumps(truth))
    return {}


def flat(arrays: Any) -> np.ndarray:
    return np.concatenate([array.ravel() for array in arrays])


def compare(case: Case, source: Path, options: argparse.Namespace) -> dict[str, Any]:
    import mindspore

    mindspore.runtime.launch_blocking()
    mindspore.device_context.cpu.op_tuning.threads_num(1)  # Its threads spin, which a busy machine punishes.
    truth = pickle.loads(source.read_bytes())
    model = build(case)
    assert list(model.state_dict()) == list(truth["state"]), "other state keys"
    if not case.loads:
        model.load_state_dict({key: mindspore.Tensor(value) for key, value in truth["state"].items()})
    inputs = [mindspore.Tensor(array) for array in case.inputs()]
    if options.graph:
        mindspore.set_context(mode=mindspore.GRAPH_MODE)
    found = {"output": error(truth["output"], first(model.set_train(False)(*inputs)).asnumpy())}
    if "gradients" in truth:
        weights = dict(model.set_train(True).parameters_and_names())
        scale = mindspore.Tensor(loss_weights(first(model(*inputs)).shape))
        wanted = [weights[name] for name in truth["gradients"]]

        def loss(*given: Any) -> Any:  # Graph mode cannot find the source of a lambda inside a call.
            return (first(model(*given)) * scale).sum()

        gradients = mindspore.grad(loss, None, wanted)(*inputs)
        found["gradients"] = error(flat(truth["gradients"].values()), flat(g.asnumpy() for g in gradients))
        found["PyTorch's own drift"] = truth["drift"]
    limit = max(GRADIENT_TOLERANCE, 3 * truth.get("drift", 0))
    return found | {"right": found["output"] <= OUTPUT_TOLERANCE and found.get("gradients", 0) <= limit}


def run_side(options: argparse.Namespace, cases: list[Case]) -> int:
    sys.path.insert(0, options.tree)
    if options.side == "mindspore":
        sys.modules["torch"] = sys.modules["torchvision"] = None  # type: ignore[assignment]
    importlib.import_module(cases[0].module)  # Once, before the forks.
    verdicts = []
    for number, case in enumerate(cases):
        truth = Path(options.truth, f"{number}.pkl")
        if options.side == "torch":
            if result := isolated(record, case, truth, options):
                print(f"{case.expression}: does not run on PyTorch: {result['error']}", flush=True)
        elif truth.exists():
            result = isolated(compare, case, truth, options)
            truth.unlink()
            verdicts.append(result.pop("right", False))
            shown = ", ".join(f"{k} {v:.1e}" if isinstance(v, float) else v for k, v in result.items())
            print(f"{case.expression}: {'right' if verdicts[-1] else 'WRONG'}: {shown}", flush=True)
    if options.side == "mindspore":
        print(f"{sum(verdicts)} of {len(verdicts)} models right")
    return int(not all(verdicts))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("source", type=Path)
    parser.add_argument("--only", default="", help="the models whose expression has one of these words")
    parser.add_argument("--graph", action="store_true", help="convert for graph mode, and run in it")
    parser.add_argument("--outputs-only", action="store_true")
    for internal in ("--side", "--tree", "--truth"):
        parser.add_argument(internal, help=argparse.SUPPRESS)
    options = parser.parse_args()
    words = options.only.split() or [""]
    cases = [case for case in SUITES[options.suite] if any(word in case.expression for word in words)]
    if options.side:
        return run_side(options, cases)

    import pt2ms

    with tempfile.TemporaryDirectory() as scratch:
        source = options.source.resolve()
        copy = Path(scratch, source.name)
        pt2ms.convert_paths(
            source, output=copy, jobs=2, mode="graph" if options.graph else "pynative"
        ).write()
        is_package = (source / "__init__.py").exists()
        for side, tree in (("torch", source), ("mindspore", copy)):
            extra = ["--side", side, "--tree", tree.parent if is_package else tree, "--truth", scratch]
            environment = os.environ | {"OMP_NUM_THREADS": "1", "GLOG_v": "3"}
            status = subprocess.run([sys.executable, *sys.argv, *extra], env=environment).returncode
    return status


if __name__ == "__main__":
    sys.exit(main())
