"""The cost of a converted training step against one written for MindSpore, and its memory over a long run.

    python benchmarks/training_step.py [--rounds N] [--steps N]

The two steps alternate in one process and the medians of their CPU times are compared, so that other load
on the machine counts little. The direct step uses `value_and_grad`, MindSpore's layers and optimizers.
"""

import argparse
import gc
import importlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

import mindspore
import numpy as np
import psutil
from mindspore import nn, ops

import pt2ms

ORIGINAL = """
import torch
import torch.nn.functional as F
from torch import nn

def mlp(width):
    layers = [nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(width, 10))

def convnet():
    def block(before, after):
        return nn.Conv2d(before, after, 3, 2, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU()
    return nn.Sequential(*block(3, 16), *block(16, 32), nn.Flatten(), nn.Linear(2048, 10))

def steps(model: nn.Module, adam):
    torch.manual_seed(0)
    weights = model.parameters()
    optimizer = torch.optim.Adam(weights) if adam else torch.optim.SGD(weights, 0.01, 0.9)

    def forward(x, y):
        return F.cross_entropy(model(x), y)

    def train(x, y):
        optimizer.zero_grad()
        loss = forward(x, y)
        loss.backward()
        optimizer.step()
        return loss

    return train, forward
"""


def mlp(width):
    layers = [nn.Dense(width, width), nn.ReLU(), nn.Dense(width, width), nn.ReLU()]
    return nn.SequentialCell(*layers, nn.Dense(width, 10))


def convnet():
    def block(before, after):
        return nn.Conv2d(before, after, 3, 2, "pad", 1), nn.BatchNorm2d(after), nn.ReLU()

    return nn.SequentialCell(*block(3, 16), *block(16, 32), nn.Flatten(), nn.Dense(2048, 10))


def direct_step(model, adam):
    weights = model.set_train().trainable_params()
    optimizer = nn.Adam(weights) if adam else nn.Momentum(weights, 0.01, 0.9)
    differentiate = mindspore.value_and_grad(lambda x, y: ops.cross_entropy(model(x), y), None, weights)

    def train(x, y):
        loss, gradients = differentiate(x, y)
        optimizer(gradients)
        return loss

    return train


def batch(*shape):
    random = np.random.RandomState(0)
    return mindspore.Tensor(random.randn(*shape).astype("f")), mindspore.Tensor(
        random.randint(10, size=shape[0])
    )


def seconds(step, shape):
    inputs = batch(*shape)
    start = time.process_time()
    step(*inputs).item()
    return time.process_time() - start


def compare_speed(converted, rounds):
    for build, sizes, shape in (
        ("mlp", [32], (32, 32)),
        ("mlp", [512], (64, 512)),
        ("convnet", [], (32, 3, 32, 32)),
    ):
        for adam in (False, True):
            ours, _ = converted.steps(getattr(converted, build)(*sizes), adam)
            direct = direct_step(globals()[build](*sizes), adam)
            times = [(seconds(ours, shape), seconds(direct, shape)) for _ in range(rounds + 5)][5:]
            first, second = (statistics.median(side) * 1000 for side in zip(*times, strict=True))
            name = f"{build}{sizes or ''} {'Adam' if adam else 'SGD'}"
            print(
                f"{name:16} converted {first:6.2f} ms   direct {second:6.2f} ms   ratio {first / second:.2f}"
            )


def resident_megabytes():
    gc.collect()
    return psutil.Process().memory_info().rss / 2**20


def watch_memory(converted, count):
    train, forward = converted.steps(converted.mlp(128), True)
    steps = {"converted": train, "converted, no backward": forward, "direct": direct_step(mlp(128), True)}
    for name, step in steps.items():
        marks = []
        for length in (200, count):
            for _ in range(length):
                step(*batch(32, 128)).item()
            marks.append(resident_megabytes())
        print(f"{name:24} {marks[1] - marks[0]:+.1f} MB over {count} steps")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=100, help="timed steps of each kind")
    parser.add_argument("--steps", type=int, default=2000, help="steps to watch the memory over")
    options = parser.parse_args()
    mindspore.runtime.launch_blocking()
    result = pt2ms.convert_source(ORIGINAL)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "converted.py").write_text(result.code)
        Path(folder, "ms_compat.py").write_text(result.support)
        sys.path.insert(0, folder)
        converted = importlib.import_module("converted")
    compare_speed(converted, options.rounds)
    watch_memory(converted, options.steps)


if __name__ == "__main__":
    main()
