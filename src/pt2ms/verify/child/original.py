"""The PyTorch side's requests: it records what the original does."""

from __future__ import annotations

import contextlib
from typing import Any
from unittest import mock

import numpy as np
import torch

from pt2ms.runtime.checkpoints.reader import _read_checkpoint
from pt2ms.verify.child.draws import enlivened, make_inputs, nudged, stream
from pt2ms.verify.child.measures import run_errors
from pt2ms.verify.child.project import Project
from pt2ms.verify.child.pytorch_subject import PyTorchSubject
from pt2ms.verify.child.records import Arrays, Expected, Inputs, Recording, fetch, store
from pt2ms.verify.child.tracing import traced_run
from pt2ms.verify.job import Job

_NUDGE, _NUDGED_RUNS = 1e-6, 2
_MOVE_BETWEEN_ATTEMPTS = 1e-3
_WRAPPER_PREFIXES = ("module.", "_orig_mod.")


def _checkpoint_state(path: str, subject: PyTorchSubject) -> Arrays:
    state = {}
    for name, stored in _read_checkpoint(path).items():
        is_bfloat16 = stored.kind.name == "bfloat16"
        array = (stored.array.astype(np.uint32) << 16).view(np.float32) if is_bfloat16 else stored.array
        state[name] = subject.tensor(array)
    for prefix in _WRAPPER_PREFIXES:
        if all(name.startswith(prefix) for name in state) and prefix[:-1] not in subject.layers:
            state = {name[len(prefix) :]: tensor for name, tensor in state.items()}
    return state


def _is_statistic(name: str) -> bool:
    return name.endswith(("running_mean", "running_var", "num_batches_tracked"))


def _fit_statistics(subject: PyTorchSubject, inputs: Inputs, source: np.random.RandomState) -> None:
    """With the initial running statistics a deep network's signal fades, and early faults with it."""
    layers = {id(layer): layer for layer in subject.layers.values()}.values()
    norms = [layer for layer in layers if getattr(layer, "running_var", None) is not None]
    if not norms:
        return
    with contextlib.ExitStack() as stack, contextlib.suppress(Exception):  # Such as a batch of one.
        for norm in norms:
            stack.enter_context(mock.patch.object(norm, "momentum", 1.0, create=True))
        subject.run(inputs, training=True)
    for norm in norms:
        # Near the batch's own, but not so near that mistaking the mode would go unseen.
        variance = subject.array(norm.running_var)
        subject.assign(norm.running_var, nudged(0.8 * variance + 0.2 * variance.mean(), 0.1, source))


def _starting_state(job: Job, subject: PyTorchSubject, inputs: Inputs) -> tuple[Arrays, set[str]]:
    """The values that both sides start from, and the names of those that are not copied across."""
    project, tensors = subject.project, subject.state()
    state = {name: subject.array(tensor) for name, tensor in tensors.items()}
    parameters = {id(parameter) for parameter in subject.model.parameters()}
    computed = {name for name in state if id(tensors[name]) not in parameters and not _is_statistic(name)}
    if computed:  # Those that come out the same under another seed.
        other = PyTorchSubject(project, job.seed ^ 1).state()
        computed = {name for name in computed if np.array_equal(state[name], subject.array(other[name]))}
    if job.weights:
        project.during = "while the weights were loaded"
        loaded = _checkpoint_state(job.weights, subject)
        subject.model.load_state_dict(loaded)
        computed -= loaded.keys()
    source = stream("weights", job.seed, job.attempt)
    for name, tensor in {id(tensor): (name, tensor) for name, tensor in tensors.items()}.values():
        if name not in computed:
            array = subject.array(tensor) if job.weights else enlivened(subject.array(tensor), source)
            subject.assign(tensor, nudged(array, _MOVE_BETWEEN_ATTEMPTS, source) if job.attempt else array)
    state = {name: subject.array(tensor) for name, tensor in tensors.items()}
    if not job.weights:
        _fit_statistics(subject, inputs, source)
        fitted = {
            name: subject.array(tensor) for name, tensor in subject.state().items() if _is_statistic(name)
        }
        state.update({name: array for name, array in fitted.items() if np.isfinite(array).all()})
    return state, computed


def _expected(job: Job, subject: PyTorchSubject, state: Arrays, inputs: Inputs, training: bool) -> Expected:
    subject.load(state)
    expected = Expected(subject.run(inputs, training))
    outputs = expected.run.outputs.values()
    if subject.drew_at_random():
        return Expected(skipped="the original draws random numbers of a kind that cannot be fixed")
    if not any(np.isfinite(array).any() for array in outputs):
        return Expected(skipped="the original gives no finite output for these inputs")
    source = stream("nudges", job.seed)
    trained = {name for name, tensor in subject.state().items() if subject.is_trained(tensor)}

    def moved(array: Any) -> Any:
        return nudged(array, _NUDGE, source)

    for _ in range(_NUDGED_RUNS):
        subject.load({name: moved(array) if name in trained else array for name, array in state.items()})
        for part, errors in run_errors(expected.run, subject.run(inputs, training), job.tolerances).items():
            drift = expected.drift.setdefault(part, {})
            drift.update({name: max(error, drift.get(name, 0.0)) for name, error in errors.items()})
    return expected


def _subject(job: Job, project: Project) -> tuple[PyTorchSubject, Inputs, bool]:
    subject = PyTorchSubject(project, job.seed)
    project.during = "while the inputs were made"
    inputs = make_inputs(job, subject.model.forward)
    lazy = any(map(torch.nn.parameter.is_lazy, subject.state().values()))
    if lazy:
        subject.run(inputs, training=False)
    return subject, inputs, lazy


def record(job: Job, project: Project) -> None:
    subject, inputs, lazy = _subject(job, project)
    state, computed = _starting_state(job, subject, inputs)
    evaluation = _expected(job, subject, state, inputs, training=False)
    training = None
    if job.train:
        try:
            training = _expected(job, subject, state, inputs, training=True)
        except Exception as error:
            training = Expected(skipped=f"the original fails: {project.crash(error).message.splitlines()[0]}")
    layers = {path: subject.place(layer) for path, layer in subject.layers.items()}
    store(job.folder, "recording", Recording(inputs, state, computed, layers, lazy, evaluation, training))


def trace(job: Job, project: Project) -> None:
    subject, inputs, _ = _subject(job, project)
    subject.load(fetch(job.folder, "recording").state)
    store(job.folder, "trace", traced_run(subject, inputs, fetch(job.folder, "fault").training))
