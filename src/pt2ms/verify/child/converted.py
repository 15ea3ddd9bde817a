"""The MindSpore side's requests: it compares the converted model with the original's recording."""

from __future__ import annotations

from dataclasses import replace

from pt2ms.verify.child.checks import ROW_NAMES, Fault, judge, judge_dropout
from pt2ms.verify.child.comparison import Comparison
from pt2ms.verify.child.graph_faults import first_miscompiled_layer
from pt2ms.verify.child.locating import Locator, Pair
from pt2ms.verify.child.pairing import owner_of
from pt2ms.verify.child.project import Project
from pt2ms.verify.child.records import fetch, store
from pt2ms.verify.child.tracing import traced_run
from pt2ms.verify.job import Job
from pt2ms.verify.results import Check, Divergence, Verification


def compare(job: Job, project: Project) -> Verification:
    """The table. A fault in outputs or gradients is left in the job's folder, for `locate`."""
    comparison = Comparison(job, project, job.graph_mode)
    check, divergence = comparison.check_weights()
    checks, to_trace, placed, crash = [check], [], [], None
    for training in (False, True):
        expected = comparison.expected(training)
        if expected and expected.skipped:
            checks.append(Check(ROW_NAMES[training]["outputs"], "skipped", note=expected.skipped))
        if not expected or expected.skipped:
            continue
        try:
            run = comparison.run(expected, training)
        except Exception as error:
            crash = project.crash(error)
            to_trace.append(Fault(training, "crash", [], 1.0))
            break
        for check, fault in judge(expected, run, training, job.tolerances):
            checks.append(check)
            if fault and fault.part == "buffers":
                name = fault.names[0]
                placed.append(comparison.at_layer(owner_of(name), f"{name} differs after a training step"))
            elif fault:
                to_trace.append(fault)
        if not job.graph_mode and (dropout := judge_dropout(expected.run, run, training)):
            checks.append(dropout)
            if dropout.status == "differs":
                placed.append(comparison.at_dropout(expected.run, run))
    if to_trace:
        store(job.folder, "fault", to_trace[0])
    elif placed:
        divergence = divergence or placed[0]
    return Verification(tuple(checks), divergence, crash)


def locate(job: Job, project: Project) -> Divergence | None:
    fault: Fault = fetch(job.folder, "fault")
    if job.graph_mode and fault.part == "crash":
        return None
    comparison = Comparison(job, project, graph_mode=False)  # Layers can be watched only in PyNative mode.
    expected = comparison.expected(fault.training)
    if job.graph_mode and expected:
        rows = judge(expected, comparison.run(expected, fault.training), fault.training, job.tolerances)
        if all(check.status != "differs" for check, _ in rows):
            return _locate_in_graph(job, comparison, fault.training)
    comparison.reset()
    calls = Pair(
        fetch(job.folder, "trace"),
        traced_run(comparison.subject, comparison.recording.inputs, fault.training),
    )
    # Where it starts, a difference may be smaller than the one that it grows into.
    smaller = min(fault.error, 1) / 30
    if fault.part == "gradients":
        threshold = max(smaller, job.tolerances.grad_rtol / 10, 1e-6)
        return Locator(comparison.pairing.layer, threshold).backward(calls, fault.names)
    threshold = max(min(smaller, job.tolerances.rtol), job.tolerances.rtol / 10, 1e-6)
    return Locator(comparison.pairing.layer, threshold).forward(calls)


def _locate_in_graph(job: Job, comparison: Comparison, training: bool) -> Divergence:
    subject = comparison.subject
    comparison.reset()
    layer = first_miscompiled_layer(subject, comparison.recording.inputs, training, job.tolerances)
    place = subject.place(layer)
    found = comparison.at_layer(
        comparison.pairing.layer(place.module), "it agrees in PyNative mode, but not when it is compiled"
    )
    lines = dict.fromkeys(subject.project.definition(layer.construct) + place.lines)
    return replace(found, converted=replace(place, lines=tuple(lines)))
