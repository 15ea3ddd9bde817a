"""A model under test on MindSpore."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

import mindspore
import numpy as np
from mindspore import Parameter, Tensor, nn, ops

from pt2ms.verify.child.mindspore_randomness import fixed_randomness
from pt2ms.verify.child.project import Project
from pt2ms.verify.child.records import Arrays, Inputs
from pt2ms.verify.child.subject import Subject, leaves


class _Caller(nn.Cell):  # type: ignore[misc]
    """Takes every input by position, which is how gradients are asked for."""

    def __init__(self, model: Any, inputs: Inputs) -> None:
        super().__init__(auto_prefix=False)
        self.model = model
        self.count = len(inputs.positional)
        self.keywords = tuple(inputs.keywords)

    def construct(self, *tensors: Any) -> Any:
        keywords = {}
        for index in range(len(self.keywords)):
            keywords[self.keywords[index]] = tensors[self.count + index]
        return self.model(*tensors[: self.count], **keywords)


class MindSporeSubject(Subject):
    layer_class = nn.Cell
    tensor_class = Tensor
    forward_name = "construct"

    def __init__(self, project: Project, seed: int, graph_mode: bool) -> None:
        self.graph_mode = graph_mode
        mindspore.runtime.launch_blocking()  # Otherwise a failing operator is blamed on a later line.
        self.enter_mode(graph_mode)
        super().__init__(project, seed)
        self.enter_mode(graph_mode)  # The user's code may have chosen another.
        if graph_mode:
            self.model.update_parameters_name()  # The compiler takes two parameters of one name for one.

    @staticmethod
    def enter_mode(graph_mode: bool) -> None:
        mindspore.set_context(mode=mindspore.GRAPH_MODE if graph_mode else mindspore.PYNATIVE_MODE)

    def reseed(self) -> None:
        mindspore.set_seed(self.seed)
        super().reseed()

    def children(self, layer: Any) -> Mapping[str, Any]:
        return dict(layer._cells)

    def own_state(self, layer: Any) -> Mapping[str, Any]:
        return {**layer._params, **getattr(layer, "_buffers", {})}

    def is_trained(self, tensor: Any) -> bool:
        return isinstance(tensor, Parameter) and bool(tensor.requires_grad)

    def tensor(self, array: Any) -> Any:
        return Tensor(np.array(array))

    def array(self, tensor: Any) -> Any:
        return np.array(tensor.asnumpy(), np.float32 if tensor.dtype == mindspore.bfloat16 else None)

    def assign(self, tensor: Any, array: Any) -> None:
        value = Tensor(np.array(array).reshape(tensor.shape), tensor.dtype)
        if isinstance(tensor, Parameter):
            tensor.set_data(value)
        else:
            tensor.assign_value(value)

    def set_training(self, training: bool) -> None:
        self.model.set_train(training)

    def differentiate(
        self, forward: Callable[..., Any], tensors: dict[str, Any], inputs: Inputs
    ) -> tuple[Any, Arrays]:
        floats = {index: name for index, name in enumerate(tensors) if tensors[name].is_floating_point()}
        trained = {name: tensor for name, tensor in self.state().items() if self.is_trained(tensor)}
        unique = {id(tensor): tensor for tensor in trained.values()}
        if not (floats or unique):
            return forward(*tensors.values()), {}
        step = self._compiled_step(tensors, inputs) if self.graph_mode else self._step(forward)
        (_, output), found = mindspore.value_and_grad(
            step, tuple(floats) or None, list(unique.values()) or None, has_aux=True
        )(*tensors.values())
        gradients = dict(zip([*floats.values(), *unique], (value for _, value in leaves(found, ""))))
        named = {name: gradients[name] for name in floats.values()}
        named.update((name, gradients[id(tensor)]) for name, tensor in trained.items())
        return (output if self.graph_mode else self._output), {
            name: self.array(named[name]) for name in named
        }

    def _step(self, forward: Callable[..., Any]) -> Callable[..., Any]:
        def step(*tensors: Any) -> Any:
            self._output = forward(
                *(tensor * 1 if tensor.is_floating_point() else tensor for tensor in tensors)
            )
            terms = [
                (value * weights).sum() for value, weights in self.loss_terms(self._output) if value.size
            ]
            loss = sum(terms, Tensor(0.0))
            return loss, ops.stop_gradient(loss)

        return step

    def _compiled_step(self, tensors: dict[str, Any], inputs: Inputs) -> Any:
        """The loss's weights must exist before compiling, so a first pass finds the outputs' shapes."""
        caller = _Caller(self.model, inputs)
        before = {
            name: self.array(tensor) for name, tensor in self.state().items() if not self.is_trained(tensor)
        }
        weights = tuple(weights for _, weights in self.loss_terms(caller(*tensors.values())))
        state = self.state()
        for name, array in before.items():
            if isinstance(state[name], Parameter):
                ops.assign(state[name], Tensor(array, state[name].dtype))
            else:
                self.assign(state[name], array)
        return _WeightedSum(caller, weights)

    def fixed_randomness(
        self, note_dropout: Callable[[float], None]
    ) -> contextlib.AbstractContextManager[Any]:
        return fixed_randomness(list(self.project.modules().values()), self.layers.values(), note_dropout)


def _flat_outputs(value: Any) -> Any:
    """As `leaves`, in the Python that graph mode compiles. Its gradient cannot pass a None along."""
    if isinstance(value, (Tensor, int, float)):
        return (value,)
    found: Any = ()
    if isinstance(value, (dict, tuple, list)):
        for item in value.values() if isinstance(value, dict) else value:
            found = found + _flat_outputs(item)
    return found


class _WeightedSum(nn.Cell):  # type: ignore[misc]
    def __init__(self, caller: _Caller, weights: tuple[Any, ...]) -> None:
        super().__init__(auto_prefix=False)
        self.caller = caller
        self.loss_weights = weights

    def construct(self, *tensors: Any) -> Any:
        outputs = _flat_outputs(self.caller(*tensors))
        floats = [value for value in outputs if isinstance(value, Tensor) and ops.is_floating_point(value)]
        loss = Tensor(0.0)
        for value, weights in zip(floats, self.loss_weights):
            loss = loss + (value * weights).sum()
        return loss, outputs
