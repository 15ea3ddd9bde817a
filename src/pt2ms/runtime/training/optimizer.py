"""The base of all optimizers, users' own included."""

from __future__ import annotations

import collections
import copy
import functools
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mindspore import Tensor, ops

from pt2ms.runtime.training.gradients import _clear_grads, _producer, _resume_tape


class _Required:
    def __repr__(self) -> str:
        return "<required parameter>"


required = _Required()


class _StepHook:
    """A hook, and the handle that removes it."""

    def __init__(self, hooks: list[_StepHook], run: Callable[..., Any]) -> None:
        self.hooks, self.run = hooks, run
        hooks.append(self)

    def remove(self) -> None:
        if self in self.hooks:
            self.hooks.remove(self)


class Optimizer:
    """MindSpore's optimizers are called with the gradients, count steps in common, and round differently."""

    def __init__(self, params: Iterable[Any], defaults: dict[str, Any]) -> None:
        if isinstance(params, Tensor):
            raise TypeError("an optimizer takes an iterable of tensors or of dicts, not one tensor")
        self.defaults = defaults
        self.state: Any = collections.defaultdict(dict)
        self.param_groups: list[dict[str, Any]] = []
        groups = list(params)
        if not groups:
            raise ValueError("optimizer got an empty parameter list")
        for group in groups if isinstance(groups[0], dict) else [{"params": groups}]:
            self.add_param_group(group)
        _resume_tape()

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        given = param_group["params"]
        if isinstance(given, set):
            raise TypeError("an optimizer's parameters must come in an order, which a set does not have")
        given = [given] if isinstance(given, Tensor) else list(given)
        if given and all(isinstance(item, tuple) for item in given):
            param_group["param_names"] = [name for name, _ in given]
            given = [parameter for _, parameter in given]
        for parameter in given:
            if not isinstance(parameter, Tensor):
                raise TypeError(f"an optimizer can only optimize tensors, not {type(parameter).__name__}")
            if _producer(parameter) is not None and not getattr(parameter, "retains_grad", False):
                raise ValueError("can't optimize a non-leaf Tensor")
        param_group["params"] = given
        for name, default in self.defaults.items():
            if param_group.setdefault(name, default) is required:
                raise ValueError(f"a parameter group has no value for the required option {name}")
        identities = set(map(id, given))
        if len(identities) < len(given):
            warnings.warn("a parameter group holds the same parameter twice", stacklevel=3)
        if not identities.isdisjoint(map(id, self._parameters())):
            raise ValueError("some parameters appear in more than one parameter group")
        self.param_groups.append(param_group)

    def _parameters(self) -> Iterator[Tensor]:
        return (parameter for group in self.param_groups for parameter in group["params"])

    def zero_grad(self, set_to_none: bool = True) -> None:
        _clear_grads(self._parameters(), set_to_none)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        raise NotImplementedError("an optimizer must define step")

    def state_dict(self) -> dict[str, Any]:
        numbers: dict[int, int] = {}
        for number, parameter in enumerate(self._parameters()):
            numbers.setdefault(id(parameter), number)
        return {
            "state": {numbers.get(id(key), key): value for key, value in self.state.items()},
            "param_groups": [
                {
                    **{name: value for name, value in group.items() if name != "params"},
                    "params": [numbers[id(parameter)] for parameter in group["params"]],
                }
                for group in self.param_groups
            ],
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        saved = copy.deepcopy(state_dict["param_groups"])
        sizes = [[len(group["params"]) for group in groups] for groups in (saved, self.param_groups)]
        if sizes[0] != sizes[1]:
            raise ValueError(f"the saved parameter groups have sizes {sizes[0]}, the optimizer's {sizes[1]}")
        owners = dict(zip((number for group in saved for number in group["params"]), self._parameters()))
        state: Any = collections.defaultdict(dict)
        for key, value in state_dict["state"].items():
            state[owners.get(key, key)] = _state_for(owners[key], value) if key in owners else value
        for group, own in zip(saved, self.param_groups):
            group["params"] = own["params"]
            if "param_names" in own:
                group.setdefault("param_names", own["param_names"])
        self.__setstate__({"state": state, "param_groups": saved})

    def register_step_pre_hook(self, hook: Callable[..., Any]) -> _StepHook:
        return _StepHook(self._step_hooks()[0], hook)

    def register_step_post_hook(self, hook: Callable[..., Any]) -> _StepHook:
        return _StepHook(self._step_hooks()[1], hook)

    def _step_hooks(self) -> tuple[list[_StepHook], list[_StepHook]]:
        """Wraps this optimizer's `step` on first use, so that it works whatever class defines it."""
        if "_hooks" not in vars(self):
            self._hooks: tuple[list[_StepHook], list[_StepHook]] = ([], [])
            plain = self.step

            @functools.wraps(plain)
            def step(*args: Any, **kwargs: Any) -> Any:
                args = (self, *args)
                for hook in list(self._hooks[0]):
                    args, kwargs = hook.run(self, args, kwargs) or (args, kwargs)
                result = plain(*args[1:], **kwargs)
                for hook in list(self._hooks[1]):
                    hook.run(self, args, kwargs)
                return result

            vars(self)["step"] = step
        return self._hooks

    def __getstate__(self) -> dict[str, Any]:
        return {"defaults": self.defaults, "state": self.state, "param_groups": self.param_groups}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def __repr__(self) -> str:
        text = f"{type(self).__name__} ("
        for number, group in enumerate(self.param_groups):
            text += f"\nParameter Group {number}\n"
            text += "".join(f"    {name}: {group[name]}\n" for name in sorted(group) if name != "params")
        return text + ")"


def _state_for(parameter: Tensor, value: Any, name: Any = None) -> Any:
    """Saved state as the parameter needs it: tensors are copies, of its dtype."""
    if isinstance(value, Tensor):
        dtype = parameter.dtype if name != "step" and parameter.is_floating_point() else value.dtype
        return ops.deepcopy(ops.stop_gradient(value)).astype(dtype)
    if isinstance(value, dict):
        return {key: _state_for(parameter, item, key) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(_state_for(parameter, item) for item in value)
    return value
