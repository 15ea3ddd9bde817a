"""What can be known about a value without running the code."""

from collections.abc import Iterable
from enum import Enum, auto
from functools import reduce
from typing import Any, NamedTuple, Optional

from pt2ms.mappings.row import Returns


class Tag(Enum):
    UNKNOWN = auto()
    NEVER = auto()  # No value yet: an empty list's item, or a result that is still being worked out.
    NONE = auto()
    TENSOR = auto()
    CELL = auto()
    CELL_LIST = auto()
    BOOL = auto()
    INT = auto()
    FLOAT = auto()
    STR = auto()
    LIST = auto()
    TUPLE = auto()
    SHAPE = auto()
    DICT = auto()
    ITERABLE = auto()
    NUMPY = auto()
    DTYPE = auto()
    DEVICE = auto()
    CALLABLE = auto()
    OBJECT = auto()


class Kind(NamedTuple):
    tag: Tag
    trait: str = ""
    """For a tensor, "mask" or "integers". For a cell, what calling it returns, in a row's words."""
    item: Optional["Kind"] = None
    """Any element of a container."""
    items: tuple["Kind", ...] = ()
    """Each element of a tuple of known length."""
    target: Any = None
    """The class of an instance, or what a callable is: a dotted name, a `ClassRef` or a `Definition`."""
    optional: bool = False
    """It may be None instead."""
    placeholder: bool = False
    """It came out of a cell list that holds placeholders for None."""
    presumed: bool = False
    """What a model takes or gives: a tensor or a container of tensors as a rule, and not a NumPy array."""

    @property
    def is_number(self) -> bool:
        return self.tag in (Tag.BOOL, Tag.INT, Tag.FLOAT)

    @property
    def is_cell(self) -> bool:
        return self.tag in (Tag.CELL, Tag.CELL_LIST)

    @property
    def is_unknown(self) -> bool:
        return self.tag in (Tag.UNKNOWN, Tag.NEVER, Tag.NONE)

    @property
    def may_be_tensor(self) -> bool:
        return self.tag is Tag.TENSOR or self.is_unknown

    @property
    def may_be_none(self) -> bool:
        return self.optional or self.tag is Tag.NONE

    @property
    def element(self) -> "Kind":
        """What iterating or indexing gives."""
        if self.tag in (Tag.TENSOR, Tag.NUMPY, Tag.STR, Tag.NEVER):
            return self._replace(optional=False)
        return join_all(self.items) if self.items else self.item or UNKNOWN


UNKNOWN, NEVER, NONE = Kind(Tag.UNKNOWN), Kind(Tag.NEVER), Kind(Tag.NONE)
BOOL, INT, FLOAT, STR = Kind(Tag.BOOL), Kind(Tag.INT), Kind(Tag.FLOAT), Kind(Tag.STR)
TENSOR, CELL, NUMPY, OBJECT = Kind(Tag.TENSOR), Kind(Tag.CELL), Kind(Tag.NUMPY), Kind(Tag.OBJECT)
MASK, INTEGERS = Kind(Tag.TENSOR, "mask"), Kind(Tag.TENSOR, "integers")
PRESUMED_TENSOR = Kind(Tag.TENSOR, presumed=True)
SHAPE = Kind(Tag.SHAPE, item=INT)
SETTINGS = Kind(Tag.OBJECT, "settings")  # Parsed command-line options, and anything taken from them.
SEQUENCES = (Tag.LIST, Tag.TUPLE, Tag.SHAPE)


def iterable(item: Kind) -> Kind:
    return Kind(Tag.ITERABLE, item=item)


def tuple_of(*items: Kind) -> Kind:
    return Kind(Tag.TUPLE, items=items)


BY_RETURNS: dict[Returns | str, Kind] = {
    **dict.fromkeys(("tensor", "view", "selection", "complex"), TENSOR),
    **dict.fromkeys(("tensors", "views"), Kind(Tag.TUPLE, item=TENSOR)),
    "mask": MASK,
    "integers": INTEGERS,
    "ranked": Kind(Tag.TUPLE, "ranked", items=(TENSOR, INTEGERS)),
    "cell": CELL,
    "cells": iterable(CELL),
    "named_cells": iterable(tuple_of(STR, CELL)),
    "parameters": iterable(TENSOR),
    "named_parameters": iterable(tuple_of(STR, TENSOR)),
    "state": Kind(Tag.DICT, item=PRESUMED_TENSOR),
    "shape": SHAPE,
    "int": INT,
    "float": FLOAT,
    "bool": BOOL,
    "str": STR,
    "list": Kind(Tag.LIST),
    "ndarray": NUMPY,
    "dtype": Kind(Tag.DTYPE),
    "device": Kind(Tag.DEVICE),
    "object": OBJECT,
}
NEW_MEMORY = frozenset({"tensor", "mask", "integers", "complex", "selection", "tensors", "ranked"})


def join(a: Kind, b: Kind) -> Kind:
    """What holds for a value that is one or the other."""
    if a == b or b.tag is Tag.NEVER:
        return a
    if a.tag is Tag.NEVER:
        return b
    if Tag.NONE in (a.tag, b.tag):
        return (b if a.tag is Tag.NONE else a)._replace(optional=True)
    flags = {"optional": a.optional or b.optional, "placeholder": a.placeholder or b.placeholder}
    if a.is_number and b.is_number:
        tag = Tag.FLOAT if Tag.FLOAT in (a.tag, b.tag) else a.tag if a.tag is b.tag else Tag.INT
    elif a.tag is b.tag:
        tag = a.tag
    elif a.tag in SEQUENCES and b.tag in SEQUENCES:
        tag = Tag.ITERABLE if Tag.LIST in (a.tag, b.tag) else Tag.TUPLE
    elif a.is_cell and b.is_cell:
        tag = Tag.CELL
    else:
        return UNKNOWN._replace(**flags)  # type: ignore[arg-type]
    items = tuple(map(join, a.items, b.items)) if len(a.items) == len(b.items) else ()
    has_elements = not items and any(kind.item or kind.items for kind in (a, b))
    return Kind(
        tag,
        a.trait if a.trait == b.trait else "",
        join(a.element, b.element) if has_elements else None,
        items,
        a.target if a.target == b.target else None,
        presumed=a.presumed or b.presumed,
        **flags,
    )


def join_all(kinds: Iterable[Kind]) -> Kind:
    return reduce(join, kinds, NEVER)
