"""Random shapes and arguments. `PT2MS_SAMPLES=20` tries twenty times as many."""

import os
import random

import numpy as np
import pytest
from harness import as_function, assert_same, load, randn
from torch import from_numpy

COUNT = 5 * int(os.environ.get("PT2MS_SAMPLES", "1"))


class Draw(random.Random):
    def sizes(self, count, low, high):
        return tuple(self.randint(low, high) for _ in range(count))

    def flag(self):
        return self.random() < 0.5

    def array(self, *shape):
        return randn(*shape, seed=self.randrange(1000))

    def batch(self, dims, channels=None, longest=7):
        return self.array(self.randint(1, 2), channels or self.randint(1, 3), *self.sizes(dims, 1, longest))


def convolution(draw):
    dims, groups = draw.randint(1, 3), draw.randint(1, 3)
    inputs, outputs = draw.sizes(2, 1, 2)
    padding = draw.choice(["same", draw.sizes(dims, 0, 3), draw.randint(0, 2)])
    stride = 1 if padding == "same" else draw.sizes(dims, 1, 3)
    code = f"F.conv{dims}d(x, w, b, {stride}, {padding!r}, {draw.sizes(dims, 1, 2)}, {groups})"
    weight = draw.array(outputs * groups, inputs, *draw.sizes(dims, 1, 4)) / 3
    return code, {"x": draw.batch(dims, inputs * groups), "w": weight, "b": draw.array(outputs * groups)}


def transposed_convolution(draw):
    dims, groups = draw.randint(1, 3), draw.randint(1, 3)
    inputs, outputs = draw.sizes(2, 1, 2)
    geometry = f"{draw.sizes(dims, 1, 3)}, {draw.sizes(dims, 0, 2)}, {draw.sizes(dims, 0, 1)}"
    code = f"F.conv_transpose{dims}d(x, w, b, {geometry}, {groups}, {draw.sizes(dims, 1, 2)})"
    weight = draw.array(inputs * groups, outputs, *draw.sizes(dims, 1, 4)) / 3
    return code, {"x": draw.batch(dims, inputs * groups, 4), "w": weight, "b": draw.array(outputs * groups)}


def linear(draw):
    inputs, outputs = draw.sizes(2, 1, 2)
    x = draw.array(*draw.sizes(draw.randint(0, 3), 1, 2), inputs)
    code = "F.linear(x, w, b), F.linear(*[x, w]), F.bilinear(x, x, w[:, :, None] * w[:, None], b)"
    return code, {"x": x, "w": draw.array(outputs, inputs), "b": draw.array(outputs)}


def window(draw, dims):
    return f"{draw.sizes(dims, 1, 4)}, {draw.sizes(dims, 1, 4)}, {draw.sizes(dims, 0, 1)}"


def max_pooling(draw):
    dims = draw.randint(1, 3)
    dilation = draw.choice([1, 1, draw.sizes(dims, 1, 2)])
    code = f"F.max_pool{dims}d(x, {window(draw, dims)}, {dilation}, {draw.flag()}, {draw.flag()})"
    return code, {"x": draw.batch(dims).round()}  # Rounded, for ties.


def average_pooling(draw):
    dims = draw.randint(1, 3)
    return f"F.avg_pool{dims}d(x, {window(draw, dims)}, {draw.flag()}, {draw.flag()})", {
        "x": draw.batch(dims)
    }


def adaptive_pooling(draw):
    dims = draw.randint(1, 3)
    size = draw.sizes(dims, 1, 9)
    code = f"F.adaptive_avg_pool{dims}d(x, {size}), F.adaptive_max_pool{dims}d(x, {size}, True)"
    return code, {"x": draw.batch(dims, longest=11).round()}


def padding(draw):
    dims, mode = draw.randint(1, 3), draw.choice(["constant", "reflect", "replicate", "circular"])
    widths = draw.sizes(2 * dims, draw.choice([0, -1]), 1 if mode == "circular" else 4)
    return f"F.pad(x, {widths}, {mode!r})", {"x": draw.array(2, 2, *draw.sizes(dims, 3, 6))}


def resizing(draw):
    mode = draw.choice(["nearest", "nearest-exact", "area", "linear", "bilinear", "bicubic", "trilinear"])
    dims = {"linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3}.get(mode) or draw.randint(1, 3)
    scale = draw.choice([2, 3, 0.5, 0.7, 1.05, 1.5, 2.1, 1 / 3])
    if mode == "nearest" and dims != 2 and scale in (1.05, 2.1):
        scale = 1.5  # There PyTorch's gradient belongs to other samples than its values.
    options = [f"size={draw.sizes(dims, 1, 30 // dims)}" if draw.flag() else f"scale_factor={scale}"]
    if "scale" in options[0] and draw.random() < 0.2:
        options.append("recompute_scale_factor=True")
    if "linear" in mode or mode == "bicubic":
        options.append(f"align_corners={draw.flag()}")
    if mode.startswith("bi") and draw.random() < 0.3:
        options.append("antialias=True")
    return f"F.interpolate(x, {', '.join(options)}, mode={mode!r})", {
        "x": draw.batch(dims, longest=30 // dims)
    }


def grid_sampling(draw):
    dims = draw.choice([2, 2, 3])
    x, mode = draw.batch(dims), draw.choice(["bilinear", "nearest", "bicubic"])
    options = f"{mode!r}, {draw.choice(['zeros', 'border', 'reflection'])!r}, {draw.flag()}"
    grid = draw.array(len(x), *draw.sizes(dims, 1, 6), dims)
    return f"F.grid_sample(x, grid, {options})", {"x": x / 3, "grid": grid}


def folding(draw):
    x = draw.batch(2)
    options = ", ".join(str(draw.sizes(2, low, 3)) for low in (1, 1, 0, 1))
    return f"y = F.unfold(x, {options})\ny, F.fold(y, x.shape[2:], {options})", {"x": x}


def normalising(draw):
    x = draw.array(draw.randint(1, 3), 4, *draw.sizes(draw.randint(1, 3), 1, 3), 5)
    code = f"""
        mean, variance = torch.zeros(4), torch.ones(4)
        y = F.batch_norm(x, mean, variance, w, b, {draw.flag()}, {draw.random()})
        z = F.instance_norm(x, None, None, w, b), F.group_norm(x, {draw.choice([1, 2, 4])}, w, b)
        y, z, mean, variance, F.layer_norm(x, x.shape[-{draw.randint(1, 3)}:])
    """
    return code, {"x": x, "w": draw.array(4), "b": draw.array(4)}


def classifying(draw):
    x = draw.batch(draw.randint(0, 3), 3, 3)
    labels = np.random.RandomState(draw.randrange(99)).randint(0, 3, x[:, 0].shape)
    options = f"ignore_index={draw.choice([-100, 0])}, reduction={draw.choice(['mean', 'sum', 'none'])!r}"
    weight = draw.choice(["None", "torch.tensor([0.5, 1.0, 3.0])"])
    code = f"F.cross_entropy(x, y, {weight}, {options}, label_smoothing={draw.choice([0.0, 0.2])})"
    return f"{code}, F.nll_loss(x, y, {weight}, {options})", {"x": x, "y": labels}


def cases(make, count):
    """Drawn calls that PyTorch accepts."""
    draw = Draw(make.__name__)
    while count:
        code, inputs = make(draw)
        try:
            outputs = load(as_function(code, inputs)).run(
                **{name: from_numpy(value) for name, value in inputs.items()}
            )
        except (RuntimeError, ValueError, NotImplementedError):
            continue
        first = outputs[0] if isinstance(outputs, tuple) else outputs
        if first.numel() and not first.isinf().any():  # As from a window that holds only padding.
            count -= 1
            yield code, inputs


MAKERS = [
    *(convolution, transposed_convolution, linear, max_pooling, average_pooling, adaptive_pooling),
    *(padding, resizing, grid_sampling, folding, normalising, classifying),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("make", MAKERS)
def test_random_calls(make):
    for code, inputs in cases(make, COUNT):
        assert_same(code, **inputs)
