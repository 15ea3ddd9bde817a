"""Watching a run: every layer's call, and every line of the user's code, with the tensors they give."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any
from unittest import mock

import numpy as np

from pt2ms.verify.child.draws import stream
from pt2ms.verify.child.project import calling_frames, is_user_file, user_lines
from pt2ms.verify.child.records import Call, Inputs, Snapshot, Step
from pt2ms.verify.child.subject import Subject, leaves
from pt2ms.verify.results import Line

_SKETCH_LENGTH = 2048
_SIGNS = stream("signs").choice([-1.0, 1.0], 4099)
_LINES_PER_CALL = 500  # A long loop is followed only so far.


def sketch(array: Any) -> Any:
    """The values folded with random signs, which keeps the relative size of a difference anywhere in them."""
    values = np.nan_to_num(array.real.astype(np.float64).ravel(), nan=3.0, posinf=2.0, neginf=-2.0)
    if values.size <= _SKETCH_LENGTH:
        return values
    rows = np.pad(values, (0, -values.size % _SKETCH_LENGTH)).reshape(-1, _SKETCH_LENGTH)
    return np.resize(_SIGNS, len(rows)) @ rows


class _Tracer:
    def __init__(self, subject: Subject, training: bool) -> None:
        self.subject = subject
        self.training = training
        self.top = Call(subject.place(subject.model), (), [])
        self.running = [self.top]

    def snapshot(self, tensor: Any) -> Snapshot:
        taken = Snapshot(tuple(tensor.shape), sketch(self.subject.array(tensor)))

        def note_gradient(gradient: Any) -> None:
            taken.gradient = sketch(self.subject.array(gradient))

        if self.training and tensor.is_floating_point() and not self.subject.is_trained(tensor):
            with contextlib.suppress(RuntimeError):  # Raised for a tensor that needs no gradient.
                tensor.register_hook(note_gradient)
        return taken

    def snapshots(self, value: Any) -> list[Snapshot]:
        return [self.snapshot(item) for _, item in leaves(value, "") if self.is_tensor(item)]

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, self.subject.tensor_class)

    def call(self, invoke: Callable[..., Any], layer: Any, args: Any, kwargs: Any) -> Any:
        if not self.subject.knows(layer):
            return invoke(layer, *args, **kwargs)
        if self.training and not getattr(layer, "inplace", False):
            # With a copy of its own, an input's gradient is only what this layer hands back.
            copies = {
                id(item): item * 1 for item in args if self.is_tensor(item) and item.is_floating_point()
            }
            args = [copies.get(id(item), item) for item in args]
        called_at = self.subject.project.nearest_line(calling_frames())
        call = Call(self.subject.place(layer), called_at, self.snapshots([args, kwargs]))
        self.running[-1].events.append(call)
        self.running.append(call)
        output = invoke(layer, *args, **kwargs)
        call.outputs = self.snapshots(output)
        self.running.pop()
        return output

    def follow(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        """The trace function for a new frame."""
        tree = self.subject.project.tree
        if not is_user_file(tree, frame.f_code.co_filename):
            return None
        known: dict[str, tuple[Any, Snapshot]] = {}
        number = frame.f_lineno

        def on_line(frame: FrameType, event: str, _argument: Any) -> Any:
            nonlocal number
            events = self.running[-1].events
            if event in ("line", "return") and len(events) < _LINES_PER_CALL:
                [line] = user_lines(tree, [(frame.f_code.co_filename, number)])
                events.append(Step(line, self.changes(frame, line, known)))
                number = frame.f_lineno
            return on_line

        return on_line

    def changes(
        self, frame: FrameType, line: Line, known: dict[str, tuple[Any, Snapshot]]
    ) -> dict[str, Snapshot]:
        """The variables that the line has bound to another tensor, or written in place."""
        mentioned = re.findall(r"\w+", line.code)
        changed = {}
        for name, value in list(frame.f_locals.items()):
            rebound = name not in known or known[name][0] is not value
            if self.is_tensor(value) and (rebound or name in mentioned):
                taken = self.snapshot(value)
                if rebound or not np.array_equal(taken.value, known[name][1].value):
                    changed[name], known[name] = taken, (value, taken)
        return changed


def traced_run(subject: Subject, inputs: Inputs, training: bool) -> Call:
    """The model's call, as far as it gets."""
    tracer, invoke, earlier = _Tracer(subject, training), subject.layer_class.__call__, sys.gettrace()

    def call(layer: Any, /, *args: Any, **kwargs: Any) -> Any:
        return tracer.call(invoke, layer, args, kwargs)

    with mock.patch.object(subject.layer_class, "__call__", call), contextlib.suppress(Exception):
        sys.settrace(tracer.follow)
        try:
            subject.run(inputs, training)
        finally:
            sys.settrace(earlier)
    return next((event for event in tracer.top.events if isinstance(event, Call)), tracer.top)
