"""A pickle interpreter for untrusted files.

`pickle.Unpickler` with a restricted `find_class` is not enough: it allocates whatever size a file states,
sets attributes on any object including the allowed classes, and hashes keys of any depth.

A file can give a Namespace or a Cell any attribute, so check a value's type before calling a method of it.
"""

from __future__ import annotations

import collections
import pickletools
from collections.abc import Callable
from typing import Any

from pt2ms.runtime.checkpoints.allowed import _AllowList, _checked_key, _of_type, _Unfinished
from pt2ms.runtime.checkpoints.source import CheckpointError, _CheckpointSource

_PICKLE_LITERALS = frozenset(
    "INT BININT BININT1 BININT2 LONG LONG1 LONG4 FLOAT BINFLOAT BINSTRING SHORT_BINSTRING BINBYTES "  # noqa: SIM905
    "SHORT_BINBYTES BINBYTES8 BYTEARRAY8 BINUNICODE SHORT_BINUNICODE BINUNICODE8 NONE".split()
)
_PICKLE_EMPTIES = {"EMPTY_LIST": list, "EMPTY_DICT": dict, "EMPTY_SET": set, "EMPTY_TUPLE": tuple}


class _PickleMachine:
    def __init__(self, allowed: _AllowList, persistent: Callable[[Any], Any] | None = None) -> None:
        self.allowed = allowed
        self.persistent = persistent
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: dict[int, Any] = {}

    def run(self, source: _CheckpointSource) -> Any:
        spend = self.allowed.allowance.spend
        for opcode, argument, _ in pickletools.genops(source):  # type: ignore[arg-type]
            if opcode.name in _PICKLE_LITERALS:
                spend(32)
                self.stack.append(argument)
            elif not self.shuffle(opcode.name, argument):
                spend(64 if opcode.name.startswith("TUPLE") else 256)
                self.construct(opcode.name, argument)
            else:
                spend(32)
        return self.stack.pop()

    def take(self, count: int | None = None) -> list[Any]:
        """The topmost values, or all those above the last mark."""
        start = self.marks.pop() if count is None else len(self.stack) - count
        if not 0 <= start <= len(self.stack):
            raise CheckpointError("it is damaged: its pickle uses a value that it never gave")
        values = self.stack[start:]
        del self.stack[start:]
        return values

    def shuffle(self, name: str, argument: Any) -> bool:
        """Carry out an instruction that builds nothing; False if it is not one of those."""
        if name in ("BINPUT", "LONG_BINPUT", "MEMOIZE"):
            slot = len(self.memo) if argument is None else argument
            self.memo[slot] = self.stack[-1]
            if type(self.stack[-1]) is _Unfinished:
                self.stack[-1].memo_slots.append(slot)
        elif name in ("BINGET", "LONG_BINGET"):
            self.stack.append(self.memo[argument])
        elif name == "MARK":
            self.marks.append(len(self.stack))
        elif name in ("NEWTRUE", "NEWFALSE"):
            self.stack.append(name == "NEWTRUE")
        elif name in ("POP", "POP_MARK"):
            self.take(1 if name == "POP" else None)
        else:
            return name in ("PROTO", "FRAME", "STOP", "READONLY_BUFFER")
        return True

    def construct(self, name: str, argument: Any) -> None:
        stack, allowed = self.stack, self.allowed
        if name in _PICKLE_EMPTIES:
            stack.append(_PICKLE_EMPTIES[name]())
        elif name.startswith("TUPLE"):
            stack.append(tuple(self.take(None if name == "TUPLE" else int(name[-1]))))
        elif name in ("APPEND", "APPENDS"):
            values = self.take(1 if name == "APPEND" else None)
            _of_type(stack[-1], list, collections.deque).extend(values)
        elif name in ("SETITEM", "SETITEMS"):
            values = self.take(2 if name == "SETITEM" else None)
            if not isinstance(stack[-1], dict):
                raise CheckpointError("it is damaged: it sets an item of something that is not a dictionary")
            for key, value in zip(values[::2], values[1::2]):
                stack[-1][_checked_key(key, allowed.allowance)] = value
        elif name == "ADDITEMS":
            values = allowed.keys(self.take())
            _of_type(stack[-1], set).update(values)
        elif name == "FROZENSET":
            stack.append(frozenset(allowed.keys(self.take())))
        elif name in ("GLOBAL", "STACK_GLOBAL"):
            module, attribute = argument.split(" ", 1) if argument else self.take(2)
            allowed.allowance.spend(len(_of_type(module, str)) + len(_of_type(attribute, str)))
            stack.append(allowed.find(module, attribute))
        elif name == "REDUCE":
            stack.append(allowed.call(*self.take(2)))
        elif name == "NEWOBJ":
            stack.append(allowed.create(*self.take(2)))
        elif name == "BUILD":
            self.build(*self.take(2))
        elif name == "BINPERSID" and self.persistent:
            stack.append(self.persistent(_of_type(stack.pop(), tuple, str, int)))
        else:
            raise CheckpointError(f"it uses the pickle instruction {name}, which is not allowed")

    def build(self, target: Any, state: Any) -> None:
        if type(target) is _Unfinished:
            value = target.finish(_of_type(state, tuple))
            while target.memo_slots:
                self.memo[target.memo_slots.pop()] = value
            self.stack.append(value)
        else:
            self.allowed.fill(target, state)
            self.stack.append(target)
