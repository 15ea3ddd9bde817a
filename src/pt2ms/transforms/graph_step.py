"""A training step becomes a compiled forward function under `mindspore.value_and_grad`."""

import ast

from pt2ms.engine.codemod import TORCH_CODE, Codemod
from pt2ms.engine.site import Site
from pt2ms.transforms.graph_writes import spelled_out
from pt2ms.transforms.support.outlining import CannotOutline, Step, outline
from pt2ms.transforms.support.statements import unused_name

codemod = Codemod(
    "graph-step", "With --mode graph, a training step is compiled, under value_and_grad.", TORCH_CODE
)


@codemod.on(ast.Call, named="backward", early=True)
def plan_step(site: Site[ast.Call]) -> None:
    facts, call = site.facts, site.node
    if not (site.in_graph_mode and isinstance(call.func, ast.Attribute) and facts.row_of(call)):
        return
    try:
        step = outline(facts, call)
    except CannotOutline as reason:
        _note(site, call, str(reason))
    else:
        for statement in step.forward:
            if isinstance(statement, ast.AugAssign):
                site.later(statement, spelled_out)
        site.later(step.loop, lambda loop: _rewrite(loop, step))


def _note(site: Site[ast.AST], node: ast.expr | ast.stmt, reason: str) -> None:
    site.draft.comments.setdefault(node.lineno, []).append(
        f"# pt2ms: this step needs PyNative mode: {reason}"
    )


def _rewrite(site: Site[ast.For | ast.While], step: Step) -> None:
    draft, loop = site.draft, site.node
    lines = (line for s in step.forward for line in range(s.lineno, (s.end_lineno or s.lineno) + 1))
    if any(line in draft.comments for line in lines):
        return _note(site, step.backward, "part of its forward pass is left to do by hand")
    scope = site.facts.tree.function_of(loop) or site.facts.tree.root
    forward, weights, grad_fn, gradients = (
        unused_name(site.facts, scope, wish) for wish in ("forward_fn", "weights", "grad_fn", "gradients")
    )
    indent = draft.edits.indent(step.backward).removeprefix(draft.edits.indent(loop))
    body = [draft.text(statement) for statement in step.forward if statement not in draft.removed]
    inputs, outputs, loss = ", ".join(step.inputs), ", ".join(step.outputs), step.outputs[0]
    has_more = len(step.outputs) > 1
    value_and_grad = site.code("mindspore.value_and_grad")
    site.insert_before(
        loop,
        "",
        "@" + site.code("mindspore.jit"),
        f"def {forward}({inputs}):",
        *(indent + code for code in (*body, f"return {outputs}")),
        "",
        f"{weights} = {site.code('ms_compat.trainable')}({', '.join(step.owners)})",
        f"{grad_fn} = {value_and_grad}({forward}, None, {weights}{', has_aux=True' * has_more})",
    )
    for statement in step.forward[:-1]:
        if statement not in draft.removed:
            site.remove(statement)
    last, results = site.at(step.forward[-1]), f"({outputs})" if has_more else outputs
    site.replace(last.node, last.statement(f"{results}, {gradients} = {grad_fn}({inputs})"))
    add = f"{site.code('ms_compat.add_gradients')}({loss}, {weights}, {gradients})"
    site.replace(step.backward, site.at(step.backward).statement(add))
