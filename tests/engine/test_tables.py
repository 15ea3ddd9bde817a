import builtins
import inspect

import mindspore
import pytest
import torch
from harness import PLAIN_PRELUDE, ms_compat

from pt2ms.engine.templates import slots
from pt2ms.mappings.forms import parse_form
from pt2ms.mappings.keywords import KEYWORDS
from pt2ms.mappings.reserved import RESERVED
from pt2ms.mappings.row import Role, call
from pt2ms.mappings.table import BUILT_IN, Table

MODULES = {
    "mindspore",
    "nn",
    "ops",
    "mint",
    "ms_compat",
    "math",
    "contextlib",
    "typing",
    "same",
    *dir(builtins),
}


def test_every_form_parses_and_names_only_what_it_may():
    for name, row in BUILT_IN.rows.items():
        for form in map(parse_form, row.forms):
            assert set(form.uses) <= MODULES | set(form.parameters), name


def test_every_helper_and_constant_exists():
    scope = {"ms_compat": ms_compat}
    exec(f"import contextlib, typing\n{PLAIN_PRELUDE}", scope)
    for name, row in BUILT_IN.rows.items():
        assert row.helper is None or hasattr(ms_compat, row.helper), name
        if row.plain and row.role is not Role.ATTRIBUTE:
            assert {slot.name for slot in slots(row.plain)[0]} <= MODULES, name
            eval(row.plain, scope)


def test_a_method_that_changes_has_a_helper_that_lets_other_receivers_through():
    class Other:
        def __getattr__(self, name):
            return lambda *defaults: name

    faults = []
    for name, row in BUILT_IN.rows.items():
        owner, _, method = name.partition(".")
        if owner in ("Tensor", "Module") and row.role is Role.CALL:
            if row.helper is None:
                faults += [name] * (not all(parse_form(form).is_same for form in row.forms))
                continue
            try:
                faults += [name] * (getattr(ms_compat, row.helper)(Other()) != method)
            except Exception:
                faults.append(name)
    assert not faults, " ".join(faults)


def test_a_helper_layer_extends_its_plain_class():
    for name, row in BUILT_IN.rows.items():
        if row.role is Role.LAYER and row.helper and row.forms:
            plain = eval(row.plain, vars(mindspore) | {"mindspore": mindspore})
            assert issubclass(getattr(ms_compat, row.helper), plain), name


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (call("(x) => y"), "bad form"),
        (call("(x: integer) -> y"), "unknown guard integer"),
        (call("(x) -> y when sunny"), "unknown condition sunny"),
        (call(), "neither a form nor a helper"),
    ],
)
def test_a_bad_row_is_refused(row, message):
    with pytest.raises(ValueError, match=message):
        Table({"torch.mine": row})


def test_reserved_names_are_those_of_cell():
    only_cells = set(dir(mindspore.nn.Cell())) - set(dir(torch.nn.Module()))
    assert {name for name in only_cells if not name.startswith(("__", "_lazy"))} == RESERVED


@pytest.mark.parametrize("name", KEYWORDS)
def test_repaired_keywords_are_mindspores(name):
    parameters = inspect.signature(eval(name)).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    for wrong, right in KEYWORDS[name].items():
        assert wrong not in parameters
        assert right in parameters or takes_any
