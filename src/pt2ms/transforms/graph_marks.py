"""What graph mode would refuse or compute differently, and no codemod mends, gets a mark."""

import ast

from pt2ms.analysis.compiled import source_lines
from pt2ms.analysis.rules import hits_of
from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site
from pt2ms.findings import MARK
from pt2ms.transforms.hazards import HAZARDS

codemod = Codemod("graph-marks", "With --mode graph, what would not compile to the same numbers is marked.")


@codemod.on(ast.Module, early=True)
def mark_the_rest(site: Site[ast.Module]) -> None:
    if not site.in_graph_mode:
        return
    for rule, hit in hits_of(site.facts, HAZARDS):
        is_marked = f"{MARK}: {rule.name}:" in site.facts.once(source_lines)[hit.node.lineno - 1]  # type: ignore[attr-defined]
        if hit.fixed_by not in site.draft.options.names and not is_marked:
            site.at(hit.node).mark(rule.name, f"{hit.message}; {hit.remedy or rule.remedy}")
