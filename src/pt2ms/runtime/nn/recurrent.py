"""Recurrent layers and their single-step cells."""

from __future__ import annotations

import math
from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.nn.base import Layer, _new_parameter
from pt2ms.runtime.nn.dropout import dropout
from pt2ms.runtime.nn.init import init_uniform_
from pt2ms.runtime.nn.packing import PackedSequence, _packed_like, _packed_positions, pad_packed_sequence
from pt2ms.runtime.tensor.elementwise import tanh

_GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}


def _recur(mode: str, from_input: Tensor, state: Any, weight_hh: Tensor, bias_hh: Tensor | None) -> Any:
    """One step. A state is `(h,)`, or `(h, c)` for an LSTM."""
    from_state = mint.nn.functional.linear(state[0], weight_hh, bias_hh)
    size = from_input.shape[1] // _GATES[mode]
    if mode == "LSTM":
        admit, keep, candidate, emit = ops.split(from_input + from_state, size, 1)
        memory = ops.sigmoid(keep) * state[1] + ops.sigmoid(admit) * tanh(candidate)
        return ops.sigmoid(emit) * tanh(memory), memory
    if mode == "GRU":
        ours, theirs = ops.split(from_input, size, 1), ops.split(from_state, size, 1)
        candidate = tanh(ours[2] + ops.sigmoid(ours[0] + theirs[0]) * theirs[2])
        return (candidate + ops.sigmoid(ours[1] + theirs[1]) * (state[0] - candidate),)
    if mode == "RNN_TANH":
        return (tanh(from_input + from_state),)
    return (ops.relu(from_input + from_state),)


def _rnn_mode(nonlinearity: str) -> str:
    if nonlinearity not in ("tanh", "relu"):
        raise ValueError(f"Unknown nonlinearity {nonlinearity!r}: use 'tanh' or 'relu'")
    return "RNN_" + nonlinearity.upper()


class _Recurrent(Layer):
    def __init__(self, input_size: int, hidden_size: int, bias: bool) -> None:
        super().__init__()
        self.input_size, self.hidden_size, self.bias = int(input_size), int(hidden_size), bias

    def reset_parameters(self) -> None:
        bound = 1.0 / math.sqrt(self.hidden_size or 1)
        for weight in self.get_parameters():
            init_uniform_(weight, -bound, bound)

    def extend_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}"


class RNNCellBase(_Recurrent):
    """MindSpore's is private, and has other attributes."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool,
        num_chunks: int,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias)
        rows = num_chunks * self.hidden_size
        self.weight_ih = _new_parameter((rows, self.input_size), dtype)
        self.weight_hh = _new_parameter((rows, self.hidden_size), dtype)
        self.bias_ih = _new_parameter((rows,), dtype) if bias else None
        self.bias_hh = _new_parameter((rows,), dtype) if bias else None
        self.reset_parameters()

    def _step(self, mode: str, input: Tensor, state: Any) -> Any:
        if input.ndim not in (1, 2):
            raise ValueError(f"Expected a 1-D or 2-D input, but got shape {input.shape}")
        batch = input.unsqueeze(0) if input.ndim == 1 else input
        if state is None:
            state = (ops.zeros((batch.shape[0], self.hidden_size), input.dtype),) * 2
        elif input.ndim == 1:
            state = [part.unsqueeze(0) for part in state]
        if state[0].shape != (batch.shape[0], self.hidden_size):
            raise RuntimeError(
                f"A state of shape {state[0].shape} does not fit an input of shape {input.shape}"
            )
        from_input = mint.nn.functional.linear(batch, self.weight_ih, self.bias_ih)
        state = _recur(mode, from_input, state, self.weight_hh, self.bias_hh)
        return tuple([part.squeeze(0) for part in state]) if input.ndim == 1 else state


class RNNCell(RNNCellBase):
    """MindSpore's has other keywords, needs the state, and refuses an unbatched input."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 1, device, dtype)
        self.nonlinearity, self._mode = nonlinearity, _rnn_mode(nonlinearity)

    def construct(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._step(self._mode, input, None if hx is None else (hx,))[0]


class GRUCell(RNNCellBase):
    """MindSpore's has other keywords, needs the state, and refuses an unbatched input."""

    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, device: Any = None, dtype: Any = None
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 3, device, dtype)

    def construct(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._step("GRU", input, None if hx is None else (hx,))[0]


class LSTMCell(RNNCellBase):
    """MindSpore's has other keywords, needs the state, and refuses an unbatched input."""

    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, device: Any = None, dtype: Any = None
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 4, device, dtype)

    def construct(self, input: Tensor, hx: Any = None) -> Any:
        return self._step("LSTM", input, hx)


class RNNBase(_Recurrent):
    """MindSpore's is private, has other attributes, and takes no packed or unbatched input."""

    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias)
        if not 0 <= dropout <= 1 or num_layers < 1 or not 0 <= proj_size < hidden_size:
            raise ValueError("Need 0 <= dropout <= 1, num_layers >= 1 and 0 <= proj_size < hidden_size")
        if proj_size and mode != "LSTM":
            raise ValueError("proj_size is only supported for LSTM")
        self.mode, self.num_layers, self.batch_first = mode, int(num_layers), batch_first
        self.dropout, self.bidirectional, self.proj_size = float(dropout), bidirectional, int(proj_size)
        self._directions = 2 if bidirectional else 1
        self._on_cpu = mindspore.get_current_device().device_target == "CPU"
        self._all_weights = [
            self._add_weights(layer, suffix, dtype)
            for layer in range(self.num_layers)
            for suffix in ("", "_reverse")[: self._directions]
        ]
        self._flat_weights_names = [name for names in self._all_weights for name in names]
        self.reset_parameters()

    def _add_weights(self, layer: int, suffix: str, dtype: Any) -> list[str]:
        rows, width = _GATES[self.mode] * self.hidden_size, self.proj_size or self.hidden_size
        shapes: dict[str, tuple[int, ...]] = {
            "weight_ih": (rows, width * self._directions if layer else self.input_size),
            "weight_hh": (rows, width),
        }
        if self.bias:
            shapes.update(bias_ih=(rows,), bias_hh=(rows,))
        if self.proj_size:
            shapes.update(weight_hr=(width, self.hidden_size))
        names = [f"{kind}_l{layer}{suffix}" for kind in shapes]
        for name, shape in zip(names, shapes.values()):
            setattr(self, name, _new_parameter(shape, dtype))
        return names

    @property
    def all_weights(self) -> list[list[Tensor]]:
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    @property
    def _flat_weights(self) -> list[Tensor]:
        return [getattr(self, name) for name in self._flat_weights_names]

    def flatten_parameters(self) -> None:
        """Only cuDNN needs the weights in one block of memory."""

    def _fused_lstm(self, steps: Tensor, state: Any, weights: list[Tensor], reverse: bool) -> Any:
        parts = [weights[0], weights[1]] + ([weights[2] + weights[3]] if self.bias else [])
        flat = ops.cat([part.reshape(-1, 1, 1) for part in parts])
        kernel = ops.LSTM(steps.shape[2], self.hidden_size, 1, bool(self.bias), False, 0.0)
        result = kernel(ops.flip(steps, (0,)) if reverse else steps, state[0][None], state[1][None], flat)
        return ops.flip(result[0], (0,)) if reverse else result[0], (result[1][0], result[2][0])

    def _scan(self, steps: Tensor, state: Any, index: int, present: Tensor | None) -> Any:
        """One layer in one direction. Where `present` is false, a sequence's state stands still."""
        weights = [getattr(self, name) for name in self._all_weights[index]]
        reverse = index % self._directions == 1
        plain_lstm = self.mode == "LSTM" and not self.proj_size and present is None
        if plain_lstm and self._on_cpu and steps.dtype == mindspore.float32:
            return self._fused_lstm(steps, state, weights, reverse)
        inputs = ops.unbind(mint.nn.functional.linear(steps, weights[0], weights[2] if self.bias else None))
        outputs = []
        for count in range(len(inputs)):
            time = len(inputs) - 1 - count if reverse else count
            new = _recur(self.mode, inputs[time], state, weights[1], weights[3] if self.bias else None)
            if self.proj_size:
                new = (mint.nn.functional.linear(new[0], weights[-1]), new[1])
            if present is not None:
                new = [mint.where(present[time], after, before) for after, before in zip(new, state)]
            state = new
            outputs.append(state[0])
        return ops.stack(outputs[::-1] if reverse else outputs), state

    def _first_states(self, steps: Tensor, hx: Any, batched: bool) -> list[Tensor]:
        widths = [self.proj_size or self.hidden_size] + ([self.hidden_size] if self.mode == "LSTM" else [])
        shapes = [(self.num_layers * self._directions, steps.shape[1], width) for width in widths]
        if hx is None:
            return [ops.zeros(shape, steps.dtype) for shape in shapes]
        given = [hx[0], hx[1]] if self.mode == "LSTM" else [hx]
        states = given if batched else [part.unsqueeze(1) for part in given]
        for part, shape in zip(states, shapes):
            if part.shape != shape:
                raise RuntimeError(f"Expected hidden size {shape}, but got {part.shape}")
        return states

    def _run_layers(self, steps: Tensor, hx: Any, batched: bool, present: Tensor | None) -> Any:
        if steps.ndim != 3 or steps.shape[2] != self.input_size:
            raise RuntimeError(f"Expected a 2-D or 3-D input whose last size is {self.input_size}")
        states, finals = self._first_states(steps, hx, batched), []
        for layer in range(self.num_layers):
            if layer and self.dropout:
                steps = dropout(steps, self.dropout, self.training)
            outputs = []
            for index in range(layer * self._directions, (layer + 1) * self._directions):
                output, final = self._scan(steps, [part[index] for part in states], index, present)
                outputs.append(output)
                finals.append(final)
            steps = ops.cat(outputs, 2) if self.bidirectional else outputs[0]
        last = [ops.stack([final[part] for final in finals]) for part in range(len(states))]
        last = last if batched else [part.squeeze(1) for part in last]
        return steps, (last[0], last[1]) if self.mode == "LSTM" else last[0]

    def construct(self, input: Any, hx: Any = None) -> Any:
        if isinstance(input, PackedSequence):
            present = Tensor(_packed_positions(input)[..., None] >= 0)
            output, last = self._run_layers(pad_packed_sequence(input)[0], hx, True, present)
            return _packed_like(output, input), last
        if input.ndim == 2:
            output, last = self._run_layers(input.unsqueeze(1), hx, False, None)
            return output.squeeze(1), last
        output, last = self._run_layers(input.swapaxes(0, 1) if self.batch_first else input, hx, True, None)
        return output.swapaxes(0, 1) if self.batch_first else output, last


class RNN(RNNBase):
    """MindSpore's orders its arguments differently, and takes no packed or unbatched input."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(_rnn_mode(nonlinearity), input_size, hidden_size, num_layers, *args, **kwargs)
        self.nonlinearity = nonlinearity


class GRU(RNNBase):
    """MindSpore's has other keywords and attributes, and takes no packed or unbatched input."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("GRU", *args, **kwargs)


class LSTM(RNNBase):
    """MindSpore's has no `proj_size` or `flatten_parameters`, and takes no packed or unbatched input."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("LSTM", *args, **kwargs)
