"""A model under test on PyTorch."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from pt2ms.verify.child.draws import fixed_noise
from pt2ms.verify.child.records import Arrays, Inputs
from pt2ms.verify.child.subject import Subject

_DROPOUT = re.compile(r"(feature_)?(alpha_)?dropout([123]d|_)?")
_RECURRENT = ("lstm", "gru", "rnn_tanh", "rnn_relu")
_ATTENTION_RATE_POSITIONS = {"scaled_dot_product_attention": 4, "multi_head_attention_forward": 10}
_DRAWS = {"rand": "uniform", "rand_like": "uniform", "randn": "normal", "randn_like": "normal"}


def _noise_like(kind: str, tensor: Any) -> Any:
    return torch.from_numpy(fixed_noise(kind, tensor.shape)).to(tensor)


def _argument(args: Any, kwargs: Any, position: int, name: str, default: Any) -> Any:
    return args[position] if position < len(args) else kwargs.get(name, default)


class _FixedRandomness(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, note_dropout: Callable[[float], None]) -> None:
        super().__init__()
        self.note_dropout = note_dropout

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, args, kwargs = getattr(func, "__name__", ""), list(args), dict(kwargs or {})
        if _DROPOUT.fullmatch(name):
            training = _argument(args, kwargs, 2, "training", kwargs.get("train"))
            self.note(_argument(args, kwargs, 1, "p", 0.5), training)
            return _argument(args, kwargs, 0, "input", None)
        if name in _RECURRENT:  # The arguments end with num_layers, dropout, train and one or two flags.
            position = next(index for index, value in enumerate(args) if isinstance(value, float))
            for _ in range(args[position - 1] - 1):
                self.note(args[position], args[position + 1])
            args[position] = 0.0
        elif name in _ATTENTION_RATE_POSITIONS:
            position = _ATTENTION_RATE_POSITIONS[name]
            self.note(_argument(args, kwargs, position, "dropout_p", 0), kwargs.get("training", True))
            kwargs.pop("dropout_p", None)
            args[position : position + 1] = [0.0] if position < len(args) else []
            kwargs.update({} if position < len(args) else {"dropout_p": 0.0})
        elif name in (*_DRAWS, "uniform_", "normal_", "normal", "bernoulli_", "bernoulli"):
            with torch.random.fork_rng(devices=[]):  # A draw that moves the generator counts as not fixed.
                result = func(*args, **kwargs)
            if kwargs.get("generator") is None:
                result.data.copy_(self.draw(name, result, args, kwargs))
            return result
        return func(*args, **kwargs)

    def note(self, rate: float, training: bool) -> None:
        if rate and training:
            self.note_dropout(rate)

    @staticmethod
    def draw(name: str, result: Any, args: Any, kwargs: Any) -> Any:
        if name in _DRAWS:
            return _noise_like(_DRAWS[name], result)
        if name == "uniform_":
            low, high = _argument(args, kwargs, 1, "from", 0.0), _argument(args, kwargs, 2, "to", 1.0)
            return low + (high - low) * _noise_like("uniform", result)
        if name.startswith("normal"):
            first = int(name == "normal_")
            mean, std = (
                _argument(args, kwargs, first, "mean", 0),
                _argument(args, kwargs, first + 1, "std", 1),
            )
            return mean + std * _noise_like("normal", result)
        chance = _argument(args, kwargs, 1, "p", 0.5 if name == "bernoulli_" else args[0])
        return _noise_like("uniform", result.float()) < chance


class PyTorchSubject(Subject):
    layer_class = torch.nn.Module
    tensor_class = torch.Tensor
    forward_name = "forward"

    def reseed(self) -> None:
        torch.manual_seed(self.seed)
        super().reseed()

    def drew_at_random(self) -> bool:
        """Whether the last run made a draw that `fixed_randomness` does not cover."""
        return not torch.equal(torch.get_rng_state(), torch.Generator().manual_seed(self.seed).get_state())

    def children(self, layer: Any) -> Mapping[str, Any]:
        return dict(layer._modules)

    def own_state(self, layer: Any) -> Mapping[str, Any]:
        return {**layer._parameters, **layer._buffers}

    def is_trained(self, tensor: Any) -> bool:
        return isinstance(tensor, torch.nn.Parameter) and bool(tensor.requires_grad)

    def tensor(self, array: Any) -> Any:
        return torch.from_numpy(np.array(array)).to(next(iter(self.state().values()), torch.empty(0)).device)

    def array(self, tensor: Any) -> Any:
        tensor = tensor.detach().cpu().resolve_conj()
        return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy().copy()

    def assign(self, tensor: Any, array: Any) -> None:
        tensor.data = torch.from_numpy(np.array(array)).to(tensor)

    def set_training(self, training: bool) -> None:
        self.model.train(training)

    def differentiate(
        self, forward: Callable[..., Any], tensors: dict[str, Any], inputs: Inputs
    ) -> tuple[Any, Arrays]:
        sources = {
            name: tensor.requires_grad_() for name, tensor in tensors.items() if tensor.is_floating_point()
        }
        output = forward(*(tensor.clone() for tensor in tensors.values()))  # A model may write to its input.
        sources.update((name, tensor) for name, tensor in self.state().items() if self.is_trained(tensor))
        terms = [(value * weights).sum() for value, weights in self.loss_terms(output) if value.requires_grad]
        self.model.zero_grad(set_to_none=True)
        if terms:
            torch.stack(terms).sum().backward()
        return output, {
            name: self.array(torch.zeros_like(tensor) if tensor.grad is None else tensor.grad.to_dense())
            for name, tensor in sources.items()
        }

    def fixed_randomness(self, note_dropout: Callable[[float], None]) -> _FixedRandomness:
        return _FixedRandomness(note_dropout)
