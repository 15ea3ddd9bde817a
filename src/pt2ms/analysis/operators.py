"""The kinds that literals and operators give."""

import ast

from pt2ms.analysis.kinds import (
    BOOL,
    FLOAT,
    INT,
    INTEGERS,
    MASK,
    NEVER,
    NONE,
    NUMPY,
    OBJECT,
    SEQUENCES,
    SETTINGS,
    STR,
    TENSOR,
    UNKNOWN,
    Kind,
    Tag,
    join,
)

_CONSTANTS = {bool: BOOL, int: INT, float: FLOAT, str: STR, type(None): NONE}
_BITWISE = (ast.BitAnd, ast.BitOr, ast.BitXor)


def constant_kind(value: object) -> Kind:
    return _CONSTANTS.get(type(value), OBJECT)


def _is_integral(kind: Kind) -> bool:
    return kind.tag in (Tag.BOOL, Tag.INT, Tag.NEVER) or kind.trait in ("mask", "integers")


def arithmetic(left: Kind, operator: ast.operator, right: Kind) -> Kind:
    sides = (left, right)
    tags = (left.tag, right.tag)
    for side in sides:
        if side.tag is Tag.STR:
            return STR
        if side.tag in SEQUENCES and Tag.NUMPY not in tags:
            other = right if side is left else left
            item = join(side.element, other.element) if isinstance(operator, ast.Add) else side.element
            return Kind(Tag.TUPLE if side.tag is Tag.SHAPE else side.tag, item=item)
    is_integral = all(map(_is_integral, sides)) and not isinstance(operator, ast.Div)
    if tensors := [side for side in sides if side.tag is Tag.TENSOR]:
        if isinstance(operator, _BITWISE) and MASK in sides:
            return MASK
        if is_integral:
            return INTEGERS
        # Only numbers divide, subtract and scale by a float; lists also add and repeat.
        return TENSOR._replace(presumed=all(side.presumed for side in tensors))
    if Tag.NUMPY in tags:
        return UNKNOWN if Tag.UNKNOWN in tags else NUMPY
    if tags == (Tag.NEVER, Tag.NEVER):
        return NEVER
    if all(side.is_number or side.tag is Tag.NEVER for side in sides):
        return INT if is_integral else FLOAT
    return SETTINGS if all(side.is_number or side in (SETTINGS, NEVER) for side in sides) else UNKNOWN


def comparison(left: Kind, operator: ast.cmpop, right: Kind) -> Kind:
    if isinstance(operator, ast.Is | ast.IsNot | ast.In | ast.NotIn) or Tag.STR in (left.tag, right.tag):
        return BOOL
    if tensors := [side for side in (left, right) if side.tag is Tag.TENSOR]:
        return MASK._replace(presumed=all(side.presumed for side in tensors))
    if Tag.NUMPY in (left.tag, right.tag):
        return NUMPY
    return Kind(Tag.UNKNOWN, "mask") if left.is_unknown or right.is_unknown else BOOL
