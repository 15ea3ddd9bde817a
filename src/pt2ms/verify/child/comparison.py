"""The converted model, holding the original's weights, beside the original's recording."""

from __future__ import annotations

import itertools
from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np

from pt2ms.verify.child.mindspore_subject import MindSporeSubject
from pt2ms.verify.child.pairing import Pairing, owner_of
from pt2ms.verify.child.project import Project
from pt2ms.verify.child.records import Dropout, Expected, Recording, Run, fetch
from pt2ms.verify.job import Job
from pt2ms.verify.results import Check, Divergence


def _nearest(path: str, known: Container[str]) -> str:
    return path if path in known else _nearest(owner_of(path), known)


class Comparison:
    def __init__(self, job: Job, project: Project, graph_mode: bool) -> None:
        self.recording: Recording = fetch(job.folder, "recording")
        self.subject = MindSporeSubject(project, job.seed, graph_mode)
        if self.recording.lazy:
            self.subject.run(self.recording.inputs, training=False)
        state = self.subject.state()
        self.pairing = Pairing(self.recording.state, state)
        self.start: dict[str, Any] = {}
        for ours, theirs in self.pairing.names.items():
            if theirs in self.recording.computed:
                self.start[ours] = self.subject.array(state[ours])
            elif ours not in self.pairing.misshapen:
                self.start[ours] = self.recording.state[theirs]

    def expected(self, training: bool) -> Expected | None:
        return self.recording.training if training else self.recording.evaluation

    def reset(self) -> None:
        self.subject.project.during = "while the weights were copied"
        self.subject.load(self.start)

    def run(self, expected: Expected, training: bool) -> Run:
        """Under the original's names, and with only the buffers that one side or the other has changed."""
        self.reset()
        run = self.subject.run(self.recording.inputs, training)
        start, buffers = self.pairing.translated(self.start), self.pairing.translated(run.buffers)
        changed = {
            name: buffers[name]
            for name, theirs in expected.run.buffers.items()
            if name in start
            and name in buffers
            and not (
                np.array_equal(buffers[name], start[name])
                and np.array_equal(theirs, self.recording.state[name])
            )
        }
        return replace(run, gradients=self.pairing.translated(run.gradients), buffers=changed)

    def at_layer(self, path: str, what: str) -> Divergence:
        """At the layer with this path in the original; on a side that lacks it, at the nearest one above."""
        ours = {self.pairing.layer(own): layer for own, layer in reversed(self.subject.layers.items())}
        theirs = self.recording.layers
        return Divergence(
            "layer", what, theirs[_nearest(path, theirs)], self.subject.place(ours[_nearest(path, ours)])
        )

    def check_weights(self) -> tuple[Check, Divergence | None]:
        pairing, original = self.pairing, self.recording.state
        trained = [name for name, tensor in self.subject.state().items() if self.subject.is_trained(tensor)]
        problems = {name: "is missing" for name in pairing.missing() if name not in self.recording.computed}
        problems.update({name: "is not in the original" for name in trained if name not in pairing.names})
        for ours, shape in pairing.misshapen.items():
            if (name := pairing.names[ours]) not in self.recording.computed:
                problems[name] = f"has the shape {shape} instead of {original[name].shape}"
        if not problems:
            return Check("weights", "same", note=f"{len(pairing.names)} tensors"), None
        name, problem = next(iter(problems.items()))
        more = f", and {len(problems) - 1} more do not match" if len(problems) > 1 else ""
        found = self.at_layer(owner_of(name), f"{name} {problem}")
        return Check("weights", "differs", note=f"{name} {problem}{more}"), found

    def at_dropout(self, expected: Run, actual: Run) -> Divergence:
        def agree(theirs: Dropout, ours: Dropout) -> bool:
            if len(expected.dropouts) == len(actual.dropouts):
                return theirs.rate == ours.rate
            return (theirs.rate, theirs.place.module) == (ours.rate, self.pairing.layer(ours.place.module))

        pairs = itertools.zip_longest(expected.dropouts, actual.dropouts)
        theirs, ours = next(pair for pair in pairs if not (all(pair) and agree(*pair)))
        what = f"the dropout rate is {ours.rate if ours else 0} instead of {theirs.rate if theirs else 0}"
        if len(expected.dropouts) > len(actual.dropouts):
            what, ours = f"a dropout of {theirs.rate} is missing", None
        elif len(expected.dropouts) < len(actual.dropouts):
            what, theirs = f"a dropout of {ours.rate} is not in the original", None
        found = self.at_layer(theirs.place.module if theirs else self.pairing.layer(ours.place.module), what)
        return replace(
            found,
            original=theirs.place if theirs else found.original,
            converted=ours.place if ours else found.converted,
        )
