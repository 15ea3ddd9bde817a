"""Reading what the user wrote for a model and its inputs."""

import ast
import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from pt2ms.sources.config import UsageError
from pt2ms.verify.job import FileInput, RandomInput, Tree

_NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
_KEYWORD = r"(?:(?P<keyword>[^\W\d]\w*)=)?"
_RANDOM_INPUT = re.compile(
    rf"{_KEYWORD}(?P<shape>\d+(?: *, *\d+)*|\(\))(?::(?P<dtype>[a-z]+\d*))?"
    rf"(?::(?P<low>{_NUMBER})\.\.(?P<high>{_NUMBER}))?"
)
_FILE_INPUT = re.compile(rf"{_KEYWORD}(?P<path>.+\.np[yz])(?::(?P<entry>.+))?")
_DTYPES = {"float": "float32", "int": "int64", "long": "int64"} | {
    name: name for name in ("float16", "float32", "float64", "int32", "int64", "uint8", "bool")
}


def read_tree(path: str | PathLike[str], model: str) -> Tree:
    root = Path(path)
    if not root.exists():
        raise UsageError(f"{root} does not exist")
    root = root if root.is_dir() else root.parent
    module, _, expression = (part.strip() for part in model.partition(":"))
    module = re.sub(r"[/\\]", ".", module.removesuffix(".py"))
    if not (expression and re.fullmatch(r"[\w-]+(\.[\w-]+)*", module)):
        raise UsageError(f"A model is written as 'module:Expression(...)', unlike {model!r}")
    try:
        ast.parse(expression, mode="eval")
    except SyntaxError as error:
        raise UsageError(f"{expression!r} is not a Python expression: {error.msg}") from error
    place = root.joinpath(*module.split("."))
    if not (place.is_dir() or place.with_name(f"{place.name}.py").is_file()):
        raise UsageError(f"There is no module {module} in {root}")
    return Tree(str(root.resolve()), str(root), module, expression)


def read_inputs(inputs: Sequence[Any], folder: Path) -> tuple[RandomInput | FileInput, ...]:
    """Each is text as on the command line, a shape, or a NumPy array, which goes into `folder`."""
    texts = []
    for index, item in enumerate([inputs] if isinstance(inputs, str) else inputs):
        if isinstance(item, tuple | list):
            item = ",".join(map(str, item)) or "()"
        elif hasattr(item, "__array__"):
            import numpy as np

            np.save(folder / f"input{index}.npy", item, allow_pickle=False)
            item = folder / f"input{index}.npy"
        texts.append(str(item))
    return tuple(map(_read_input, texts))


def _read_input(text: str) -> RandomInput | FileInput:
    if match := _FILE_INPUT.fullmatch(text):
        if not Path(match["path"]).is_file():
            raise UsageError(f"The input {match['path']} does not exist")
        return FileInput(match["keyword"], str(Path(match["path"]).resolve()), match["entry"])
    match = _RANDOM_INPUT.fullmatch(text)
    if not match:
        raise UsageError(f"An input is written as 2,3,32,32 or 2,16:int:0..100 or data.npz, unlike {text!r}")
    dtype = _DTYPES.get(match["dtype"] or "float")
    if dtype is None:
        raise UsageError(f"The type of an input is one of {', '.join(_DTYPES)}, unlike {match['dtype']!r}")
    bounds = (float(match["low"]), float(match["high"])) if match["low"] else None
    if "int" in dtype and not (bounds and all(bound.is_integer() for bound in bounds)):
        raise UsageError(f"An integer input needs a range of integers, as in {match['shape']}:int:0..100")
    if bounds and (bounds[0] >= bounds[1] or dtype == "bool"):
        raise UsageError(f"The range in {text!r} is empty, or does not suit the type")
    return RandomInput(match["keyword"], tuple(map(int, re.findall(r"\d+", match["shape"]))), dtype, bounds)
