"""A port that was begun by hand often leaves PyTorch's keywords on MindSpore's functions."""

import ast

import libcst as cst

from pt2ms.analysis.facts import Facts
from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site
from pt2ms.mappings.keywords import KEYWORDS
from pt2ms.transforms.support.calls import arguments_of, rebuilt

codemod = Codemod("mindspore-keywords", "PyTorch's keywords on a MindSpore call become MindSpore's.")


def wrong_keywords(facts: Facts, call: ast.Call) -> dict[str, str]:
    """Each keyword that the callee would refuse, with the one that it takes."""
    known = KEYWORDS.get(facts.qualified(call.func), {}) if call.keywords else {}
    return {k.arg: known[k.arg] for k in call.keywords if k.arg in known}


@codemod.on(ast.Call, named={name.rpartition(".")[2] for name in KEYWORDS})
def rename_keywords(site: Site[ast.Call]) -> cst.BaseExpression | None:
    if not (renames := wrong_keywords(site.facts, site.node)):
        return None
    arguments = [a._replace(keyword=renames.get(a.keyword or "", a.keyword)) for a in arguments_of(site.node)]
    return rebuilt(site, site.draft.text(site.node.func), arguments)
