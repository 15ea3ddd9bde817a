"""Stand-ins for what could not be converted."""

from __future__ import annotations

import inspect
from typing import Any, NoReturn


class Unconverted:
    """A PyTorch name that was left, with a mark. The file still imports; using the name raises."""

    def __init__(self, name: str) -> None:
        vars(self)["_name"] = name

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            f"{self._name} was not converted to MindSpore; see the TODO comment at its use"
        )

    __bool__ = __len__ = __iter__ = __int__ = __float__ = __enter__ = __exit__ = _refuse
    __add__ = __radd__ = __mul__ = __rmul__ = __lt__ = __gt__ = __le__ = __ge__ = _refuse

    def __getattr__(self, attribute: str) -> Unconverted:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        return Unconverted(f"{self._name}.{attribute}")

    def __call__(self, *args: Any, **kwargs: Any) -> Unconverted:
        # Decorators and constants run at import, which must succeed; what they give raises in turn.
        caller = inspect.currentframe().f_back  # type: ignore[union-attr]
        in_function = caller is None or caller.f_code.co_flags & inspect.CO_NEWLOCALS
        is_decorator = len(args) == 1 and (inspect.isfunction(args[0]) or inspect.isclass(args[0]))
        if in_function or (caller and caller.f_globals["__name__"] == "__main__" and not is_decorator):
            self._refuse()
        return self

    def _in_annotation(self, other: Any) -> Unconverted:
        return self

    __getitem__ = __or__ = __ror__ = _in_annotation

    def __instancecheck__(self, instance: Any) -> bool:
        return False

    def __subclasscheck__(self, subclass: Any) -> bool:
        return False

    def __mro_entries__(self, bases: Any) -> tuple[type]:
        return (
            type(
                str(self._name), (), {"__init__": self._refuse, "__init_subclass__": lambda **options: None}
            ),
        )

    def __repr__(self) -> str:
        return f"Unconverted({self._name!r})"
