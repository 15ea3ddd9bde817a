"""What a mapping row means to a reader. `pt2ms explain` and the coverage table both show this."""

import ast
import re
from dataclasses import dataclass
from enum import Enum

from pt2ms.mappings.forms import parse_form
from pt2ms.mappings.row import Role, Row
from pt2ms.support.catalogue import helper_reason

_HELPER = re.compile(r"\bms_compat\.(\w+)")


class Outcome(Enum):
    PLAIN = "plain MindSpore"
    EITHER = "plain or helper"
    HELPER = "helper"
    DROPPED = "dropped"
    LEFT = "not converted"


@dataclass(frozen=True)
class Mapping:
    outcome: Outcome
    plain: tuple[str, ...]
    """The plain spellings, without their arguments."""
    helpers: tuple[str, ...]
    why: str


def describe(row: Row) -> Mapping:
    if row.role in (Role.DROPPED, Role.UNSUPPORTED):
        return Mapping(Outcome.DROPPED if row.role is Role.DROPPED else Outcome.LEFT, (), (), row.note)
    templates = [ast.unparse(parse_form(form).template) for form in row.forms]
    if row.role in (Role.CONSTANT, Role.ATTRIBUTE):
        templates += filter(None, (row.plain, row.store))
    plain = tuple(dict.fromkeys(_head(template) for template in templates if not _HELPER.search(template)))
    helpers = tuple(dict.fromkeys(filter(None, (row.helper, *_HELPER.findall(" ".join(templates))))))
    outcome = Outcome.PLAIN if not helpers else Outcome.EITHER if plain else Outcome.HELPER
    return Mapping(
        outcome, plain, helpers, " ".join(dict.fromkeys(filter(None, map(helper_reason, helpers))))
    )


def _head(template: str) -> str:
    """`ops.softmax` for `ops.softmax(input, axis=dim)`; anything more involved stays whole."""
    node = ast.parse(template, mode="eval").body if "=" not in template.partition("(")[0] else None
    if isinstance(node, ast.Call) and re.fullmatch(
        r"(?:mindspore|nn|ops|mint)(\.\w+)+", ast.unparse(node.func)
    ):
        return ast.unparse(node.func)
    return template
