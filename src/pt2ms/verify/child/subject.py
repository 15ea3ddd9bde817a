"""A model under test, with what is the same for both frameworks."""

from __future__ import annotations

import abc
import contextlib
import dataclasses
import random
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from unittest import mock

import numpy as np

from pt2ms.verify.child.draws import loss_weights
from pt2ms.verify.child.project import Project, calling_frames
from pt2ms.verify.child.records import Arrays, Dropout, Inputs, Run
from pt2ms.verify.results import Line, Place


def leaves(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """What a structure holds, each under a name such as `output[1]`."""
    if dataclasses.is_dataclass(value) and not isinstance(value, (type, Mapping)):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, (Mapping, tuple, list)):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from leaves(item, f"{name}[{key!r}]")
    else:
        yield name, value


class Subject(abc.ABC):
    layer_class: Any
    tensor_class: Any
    forward_name: str

    def __init__(self, project: Project, seed: int) -> None:
        self.project = project
        self.seed = seed
        self.reseed()
        self._created_at: dict[int, tuple[Line, ...]] = {}
        initialise = self.layer_class.__init__

        def remember(layer: Any, *args: Any, **kwargs: Any) -> None:
            others = (frame for frame in calling_frames() if frame.f_locals.get("self") is not layer)
            self._created_at[id(layer)] = project.nearest_line(others)
            initialise(layer, *args, **kwargs)

        with mock.patch.object(self.layer_class, "__init__", remember):
            self.model = project.build(self.layer_class)
        self._created_at[id(self.model)] = project.definition(getattr(self.model, self.forward_name))
        self.layers = dict(self._walk(self.model, "", ()))
        self._paths = {id(layer): path for path, layer in reversed(self.layers.items())}

    def _walk(self, layer: Any, path: str, above: tuple[int, ...]) -> Iterator[tuple[str, Any]]:
        if layer is not None and id(layer) not in above:
            yield path, layer
            for name, child in self.children(layer).items():
                yield from self._walk(child, f"{path}.{name}".lstrip("."), (*above, id(layer)))

    def knows(self, layer: Any) -> bool:
        return id(layer) in self._paths

    def place(self, layer: Any) -> Place:
        """The layer with the line that made it; for a deep copy, the line that made its parent."""
        path = owner = self._paths[id(layer)]
        while owner and not self._created_at.get(id(self.layers[owner])):
            owner = owner.rpartition(".")[0]
        return Place(path, type(layer).__name__, self._created_at.get(id(self.layers[owner]), ()))

    def state(self) -> dict[str, Any]:
        """Parameters and buffers by path; a tied weight under each of its names."""
        return {
            f"{path}.{name}".lstrip("."): tensor
            for path, layer in self.layers.items()
            for name, tensor in self.own_state(layer).items()
            if tensor is not None
        }

    def load(self, arrays: Arrays) -> None:
        state = self.state()
        for name, array in arrays.items():
            self.assign(state[name], array)

    def reseed(self) -> None:
        random.seed(self.seed)
        np.random.seed(self.seed)

    def run(self, inputs: Inputs, training: bool) -> Run:
        self.project.during = "in training mode" if training else "in evaluation mode"
        result = Run()

        def note_dropout(rate: float) -> None:
            selves = (frame.f_locals.get("self") for frame in calling_frames())
            place = self.place(next(filter(self.knows, selves), self.model))
            lines = self.project.nearest_line(calling_frames()) + place.lines
            result.dropouts.append(Dropout(round(float(rate), 6), dataclasses.replace(place, lines=lines)))

        def forward(*tensors: Any) -> Any:
            count = len(inputs.positional)
            return self.model(*tensors[:count], **dict(zip(inputs.keywords, tensors[count:])))

        names = [f"input {name}" for name in (*range(len(inputs.positional)), *inputs.keywords)]
        tensors = dict(zip(names, map(self.tensor, (*inputs.positional, *inputs.keywords.values()))))
        self.set_training(training)
        self.reseed()
        with self.fixed_randomness(note_dropout):
            if training:
                output, result.gradients = self.differentiate(forward, tensors, inputs)
            else:
                output = forward(*tensors.values())
        for name, value in leaves(output, "output"):
            if isinstance(value, self.tensor_class):
                result.outputs[name] = self.array(value)
            elif isinstance(value, (int, float, np.ndarray, np.number)):
                result.outputs[name] = np.array(value)
        if training:
            state = self.state().items()
            result.buffers = {
                name: self.array(tensor) for name, tensor in state if not self.is_trained(tensor)
            }
        return result

    def loss_terms(self, output: Any) -> list[tuple[Any, Any]]:
        """Each floating-point output, with its weights in the loss."""
        found = [value for _, value in leaves(output, "") if isinstance(value, self.tensor_class)]
        floats = [value for value in found if value.is_floating_point()]
        return [(value, self.tensor(loss_weights(index, value.shape))) for index, value in enumerate(floats)]

    @abc.abstractmethod
    def children(self, layer: Any) -> Mapping[str, Any]: ...

    @abc.abstractmethod
    def own_state(self, layer: Any) -> Mapping[str, Any]: ...

    @abc.abstractmethod
    def is_trained(self, tensor: Any) -> bool: ...

    @abc.abstractmethod
    def tensor(self, array: Any) -> Any:
        """A copy."""

    @abc.abstractmethod
    def array(self, tensor: Any) -> Any:
        """A copy, with bfloat16 as float32."""

    @abc.abstractmethod
    def assign(self, tensor: Any, array: Any) -> None: ...

    @abc.abstractmethod
    def set_training(self, training: bool) -> None: ...

    @abc.abstractmethod
    def differentiate(
        self, forward: Callable[..., Any], tensors: dict[str, Any], inputs: Inputs
    ) -> tuple[Any, Arrays]:
        """The output, and the gradients of the floating-point inputs and the trained parameters."""

    @abc.abstractmethod
    def fixed_randomness(
        self, note_dropout: Callable[[float], None]
    ) -> contextlib.AbstractContextManager[Any]:
        """Dropout only reports its rate, and uniform and normal draws give `fixed_noise`."""
