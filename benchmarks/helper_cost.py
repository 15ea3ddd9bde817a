"""Times the most used helpers, and two converted models, against MindSpore written directly.

    python benchmarks/helper_cost.py

Each figure is the converted code's best time over the direct code's, from rounds that take turns.
"""

import importlib
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", GLOG_v="3")

import mindspore
import numpy as np
from mindspore import mint, nn, ops

import pt2ms

HERE = Path(__file__).parent
# PyTorch's code, the direct MindSpore code, and the input's shape.
PAIRS = [
    ("nn.Conv2d(16, 16, 3, padding=1)", "nn.Conv2d(16, 16, 3, has_bias=True)", (8, 16, 16, 16)),
    ("nn.BatchNorm2d(16)", "nn.BatchNorm2d(16).set_train()", (8, 16, 16, 16)),
    ("nn.Linear(256, 256, device='cpu')", "nn.Dense(256, 256)", (64, 256)),
    ("nn.LayerNorm(256)", "nn.LayerNorm((256,))", (64, 256)),
    ("nn.Dropout(0.1)", "nn.Dropout(p=0.1).set_train()", (64, 256)),
    ("nn.MaxPool2d(2)", "nn.MaxPool2d(2, 2)", (8, 16, 16, 16)),
    ("nn.AvgPool2d(2)", "nn.AvgPool2d(2, 2)", (8, 16, 16, 16)),
    ("nn.LeakyReLU(0.2)", "nn.LeakyReLU(0.2)", (64, 256)),
    ("nn.ReLU6()", "nn.ReLU6()", (64, 256)),
    ("nn.Tanh()", "nn.Tanh()", (64, 256)),
    ("nn.Sequential(nn.Sigmoid(), nn.Sigmoid())", "nn.SequentialCell(nn.Sigmoid(), nn.Sigmoid())", (64, 256)),
    ("lambda x: F.pad(x, (1, 1, 1, 1))", "lambda x: ops.pad(x, (1, 1, 1, 1))", (8, 16, 16, 16)),
    ("lambda x: F.interpolate(x, (32, 32))", "lambda x: ops.interpolate(x, (32, 32))", (8, 16, 16, 16)),
    ("lambda x: torch.einsum('ij,kj->ik', x, x)", "lambda x: x @ x.T", (64, 256)),
    ("lambda x: x.std(1)", "lambda x: ops.std(x, 1, 1)", (64, 256)),
    ("lambda x: torch.cat([x, x[:len(x)]])", "lambda x: mint.cat([x, x[:len(x)]])", (64, 256)),
    ("lambda x: (lambda y: y.add_(x))(x * 2)", "lambda x: x * 2 + x", (64, 256)),
]
PRELUDE = "import torch\nimport torch.nn.functional as F\nfrom torch import nn\n"


def ratio(converted: Callable[[], Any], direct: Callable[[], Any], calls: int) -> float:
    def seconds(run: Callable[[], Any]) -> float:
        began = time.perf_counter()
        for _ in range(calls):
            run()
        return time.perf_counter() - began

    rounds = [(seconds(converted), seconds(direct)) for _ in range(12)]
    return min(first for first, _ in rounds) / min(second for _, second in rounds)


def report(name: str, pair: list[Any], x: mindspore.Tensor, calls: int) -> None:
    def with_gradient(function: Any) -> Callable[[], Any]:
        weights = function.trainable_params() if isinstance(function, nn.Cell) else None
        position = 0 if x.is_floating_point() else None
        step = mindspore.value_and_grad(lambda x: function(x).sum(), position, weights or None)
        return lambda: step(x)

    forward = ratio(lambda: pair[0](x), lambda: pair[1](x), calls)
    both = ratio(*map(with_gradient, pair), calls)
    print(f"{name}: forward {forward:.2f}, with gradients {both:.2f}", flush=True)


def main() -> None:
    mindspore.device_context.cpu.op_tuning.threads_num(1)  # Its threads spin, which makes timings erratic.
    mindspore.runtime.launch_blocking()
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        listed = "".join(f"    {code},\n" for code, _, _ in PAIRS)
        Path(scratch, "operations.py").write_text(f"{PRELUDE}CASES = [\n{listed}]\n")
        Path(scratch, "converted_models.py").write_text((HERE / "paired_models_torch.py").read_text())
        pt2ms.convert_paths(scratch).write()
        sys.path.insert(0, scratch)
        operations, converted = map(importlib.import_module, ("operations", "converted_models"))
    direct = importlib.import_module("paired_models_mindspore")
    for case, (code, plain, shape) in zip(operations.CASES, PAIRS, strict=True):
        x = mindspore.Tensor(random.standard_normal(shape, np.float32))
        report(code, [case, eval(plain, {"nn": nn, "ops": ops, "mint": mint})], x, calls=20)
    images = mindspore.Tensor(random.standard_normal((8, 3, 32, 32), np.float32))
    report("ResNet", [converted.ResNet(), direct.ResNet().set_train()], images, calls=1)
    tokens = mindspore.Tensor(random.integers(256, size=(8, 64)))
    report("GPT", [converted.GPT(), direct.GPT().set_train()], tokens, calls=1)


if __name__ == "__main__":
    main()
