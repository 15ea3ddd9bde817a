"""What graph mode would refuse or compute differently, and no codemod mends, gets a mark."""

import ast

from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site

codemod = Codemod("graph-marks", "With --mode graph, what would not compile to the same numbers is marked.")


@codemod.on(ast.Module, early=True)
def mark_the_rest(site: Site[ast.Module]) -> None:
    if not site.in_graph_mode:
        return
    from pt2ms.checks.catalogue import RULES, hits_of  # The checks are written against the codemods.

    for rule, hit in hits_of(site.facts, [rule for rule in RULES if rule.is_about_graphs]):
        if hit.fixed_by not in site.draft.options.names:
            site.at(hit.node).mark(rule.name, f"{hit.message}; {hit.remedy or rule.remedy}")
