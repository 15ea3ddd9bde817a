"""Finding the layer that computes one thing in PyNative mode and another when it is compiled."""

from __future__ import annotations

import contextlib
import math
from typing import Any
from unittest import mock

from pt2ms.verify.child.measures import value_error
from pt2ms.verify.child.mindspore_subject import MindSporeSubject
from pt2ms.verify.child.records import Inputs
from pt2ms.verify.child.subject import leaves
from pt2ms.verify.job import Tolerances


def first_miscompiled_layer(
    subject: MindSporeSubject, inputs: Inputs, training: bool, limits: Tolerances
) -> Any:
    """Compiles layers one by one, from the outside in, on the inputs that they had in PyNative mode."""
    calls: dict[int, Any] = {}
    invoke = subject.layer_class.__call__

    def arrays(output: Any) -> list[Any]:
        return [
            subject.array(item) for _, item in leaves(output, "") if isinstance(item, subject.tensor_class)
        ]

    def remember(layer: Any, /, *args: Any, **kwargs: Any) -> Any:
        copies = [
            subject.tensor(subject.array(a)) if isinstance(a, subject.tensor_class) else a for a in args
        ]
        output = invoke(layer, *args, **kwargs)
        calls.setdefault(id(layer), (copies, kwargs, arrays(output)))
        return output

    def error_when_compiled(layer: Any) -> float:
        args, kwargs, expected = calls[id(layer)]
        with contextlib.suppress(Exception), subject.fixed_randomness(lambda rate: None):
            pairs = zip(expected, arrays(layer(*args, **kwargs)))
            return max((value_error(a, b, limits.atol) for a, b in pairs), default=0.0)
        return math.nan  # Not every layer compiles on its own.

    def search(parent: Any) -> Any:
        for layer in filter(None, subject.children(parent).values()):
            if id(layer) not in calls:  # A list of layers.
                if found := search(layer):
                    return found
            elif error_when_compiled(layer) > limits.rtol:
                return search(layer) or layer
        return None

    with mock.patch.object(subject.layer_class, "__call__", remember):
        subject.run(inputs, training)
    subject.enter_mode(graph_mode=True)
    subject.model.update_parameters_name()
    return search(subject.model) or subject.model
