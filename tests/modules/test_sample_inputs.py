"""PyTorch's own sample calls, on the helpers that the converter picks for each class."""

import itertools

import mindspore
import pytest
import torch
from harness import as_function, assert_close, copy_weights, load_converted, ms_compat, to_numpy
from torch.nn.utils.rnn import PackedSequence
from torch.testing._internal.common_modules import module_db

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PREFIXES = ("RNN", "GRU", "LSTM", "MultiheadAttention", "Transformer")
CLASSES = [info for info in module_db if info.module_cls.__name__.startswith(PREFIXES)]
SAMPLES = 16


def moved(value):
    if isinstance(value, PackedSequence):
        return ms_compat.PackedSequence(*map(moved, value))
    if isinstance(value, torch.Tensor):
        return mindspore.Tensor(to_numpy(value))
    if isinstance(value, dict):
        return {key: moved(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [moved(item) for item in value]
    return mindspore.ops.gelu if value is torch.nn.functional.gelu else value


@pytest.mark.parametrize("info", CLASSES, ids=lambda info: info.name)
def test_samples(info):
    torch.manual_seed(0)
    kind = load_converted(as_function(f"nn.{info.module_cls.__name__}", {}))[0].run()
    samples = info.module_inputs_func(
        info, device="cpu", dtype=torch.float32, requires_grad=False, training=False
    )
    for sample in itertools.islice(samples, 0, None, len(samples) // SAMPLES | 1):
        made, called = sample.constructor_input, sample.forward_input
        arguments = [
            ms_compat.TransformerEncoderLayer(**layer_options(given))
            if isinstance(given, torch.nn.Module)
            else given
            for given in made.args
        ]
        model, cell = (
            info.module_cls(*made.args, **made.kwargs).eval(),
            kind(*moved(arguments), **moved(made.kwargs)),
        )
        copy_weights(model, cell.set_train(False))
        want = model(*called.args, **called.kwargs)
        assert_close(want, cell(*moved(called.args), **moved(called.kwargs)), atol=1e-4)


def layer_options(layer):
    return {
        "d_model": layer.self_attn.embed_dim,
        "nhead": layer.self_attn.num_heads,
        "dim_feedforward": layer.linear1.out_features,
        "activation": layer.activation.__name__,
        "batch_first": layer.self_attn.batch_first,
        "norm_first": layer.norm_first,
        "bias": layer.linear1.bias is not None,
    }
