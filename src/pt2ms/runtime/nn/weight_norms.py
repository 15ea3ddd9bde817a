"""Weight and spectral normalisation, as hooks (the old way) and as parametrizations."""

from __future__ import annotations

from typing import Any

import mindspore
from mindspore import Parameter, Tensor, nn, ops

from pt2ms.runtime.internals import _COMPILING, _cell_table, _forward_pre_hooks
from pt2ms.runtime.nn.base import Layer, _filled
from pt2ms.runtime.nn.init import init_normal_
from pt2ms.runtime.nn.parameters import parameter
from pt2ms.runtime.nn.parametrize import _is_training, _set_property, register_parametrization
from pt2ms.runtime.tensor.writes import write


def norm_except_dim(v: Tensor, pow: int = 2, dim: int = 0) -> Tensor:
    """MindSpore has no such function. `dim=-1` means the whole tensor."""
    powers = v.abs() ** pow
    if dim == -1:
        return powers.sum() ** (1 / pow)
    others = tuple([axis for axis in range(v.ndim) if axis != dim % v.ndim])
    return (powers.sum(others, True) if others else powers) ** (1 / pow)


def weight_from_norm(v: Tensor, g: Tensor, dim: int = 0) -> Tensor:
    """MindSpore has no weight normalisation."""
    return v * (g / norm_except_dim(v, 2, dim))


def _unit(vector: Tensor, eps: float) -> Tensor:
    return vector / ops.maximum(ops.sqrt((vector * vector).sum()), eps)


def _weight_matrix(weight: Tensor, dim: int) -> Tensor:
    return (ops.movedim(weight, dim, 0) if dim else weight).reshape(weight.shape[dim], -1)


def _random_direction(size: int, like: Tensor, eps: float) -> Parameter:
    """A Parameter, since graph mode compiles any other tensor in as a constant."""
    return Parameter(_unit(init_normal_(_filled((size,), 0, like.dtype)), eps), requires_grad=False)


def _times(matrix: Tensor, vector: Tensor) -> Tensor:
    return ops.matmul(matrix, vector.unsqueeze(1)).squeeze(1)


def _largest_singular_value(matrix: Tensor, u: Tensor, v: Tensor, steps: int, eps: float) -> Tensor:
    """The largest singular value, after `steps` of power iteration that update `u` and `v` in place."""
    left, right, constant = ops.deepcopy(u), ops.deepcopy(v), ops.stop_gradient(matrix)
    for _ in range(steps):
        right = _unit(_times(constant.T, left), eps)
        left = _unit(_times(constant, right), eps)
    if steps:
        write(u, left)
        write(v, right)
    return (left * _times(matrix, right)).sum()


def _output_axis(module: nn.Cell, dim: int | None) -> int:
    return int(getattr(module, "transposed", False)) if dim is None else dim


class _WeightHook:
    """Computes the layer's weight before each call."""

    name: str
    suffixes: tuple[str, ...]

    def compute_weight(self, module: nn.Cell) -> Tensor:
        raise NotImplementedError

    def __call__(self, module: nn.Cell, inputs: Any) -> Any:
        if _COMPILING:  # @jit.cond: True
            if not self.in_graph_mode:
                raise RuntimeError("To compile this layer, set GRAPH_MODE first or use `parametrizations`")
            return inputs  # Or the call, having no effect, would be dropped with its check.
        setattr(module, self.name, self._weight_for_call(module))
        return inputs

    def _weight_for_call(self, module: nn.Cell) -> Tensor:
        return self.compute_weight(module)

    def _accessor(self) -> property:
        """A graph does not see what a hook assigns, so there the weight is computed as it is read."""
        hook, name = self, self.name

        def read(self: nn.Cell) -> Tensor:
            if _COMPILING:  # @jit.cond: True
                return hook._weight_for_call(self)
            return vars(self)[name]

        return property(read, lambda cell, weight: vars(cell).update({name: weight}))

    def _take_weight(self, module: nn.Cell) -> Parameter:
        if _cell_table(module, "params").get(self.name) is None:
            raise ValueError(
                f"{type(module).__name__} has no parameter {self.name!r}; is it normalised already?"
            )
        module.register_forward_pre_hook(self)
        self.in_graph_mode = mindspore.get_context("mode") == mindspore.GRAPH_MODE
        if self.in_graph_mode:
            _set_property(module, self.name, self._accessor())
        return _cell_table(module, "params").pop(self.name)

    def remove(self, module: nn.Cell) -> None:
        weight = self.compute_weight(module)
        if self.in_graph_mode:
            _set_property(module, self.name, None)
        for suffix in ("", *self.suffixes):
            delattr(module, self.name + suffix)
        setattr(module, self.name, parameter(weight))

    @classmethod
    def _remove_from(cls, module: nn.Cell, name: str) -> nn.Cell:
        hooks = _forward_pre_hooks(module)
        for key, hook in hooks.items():
            if isinstance(hook, cls) and hook.name == name:
                hooks.pop(key).remove(module)
                return module
        raise ValueError(f"{cls.__name__} of {name!r} not found in {type(module).__name__}")


@mindspore.jit_class
class WeightNorm(_WeightHook):
    """MindSpore has no weight normalisation."""

    suffixes = ("_g", "_v")

    def __init__(self, name: str, dim: int | None) -> None:
        self.name, self.dim = name, -1 if dim is None else dim

    def compute_weight(self, module: nn.Cell) -> Tensor:
        return weight_from_norm(
            getattr(module, self.name + "_v"), getattr(module, self.name + "_g"), self.dim
        )

    @staticmethod
    def apply(module: nn.Cell, name: str, dim: int | None) -> WeightNorm:
        hook = WeightNorm(name, dim)
        weight = hook._take_weight(module)
        setattr(module, name + "_g", parameter(norm_except_dim(weight, 2, hook.dim)))
        setattr(module, name + "_v", parameter(weight))
        hook(module, ())
        return hook


@mindspore.jit_class
class SpectralNorm(_WeightHook):
    """MindSpore has no spectral normalisation."""

    suffixes = ("_u", "_v", "_orig")

    def __init__(
        self, name: str = "weight", n_power_iterations: int = 1, dim: int = 0, eps: float = 1e-12
    ) -> None:
        if n_power_iterations <= 0:
            raise ValueError(f"n_power_iterations must be positive, not {n_power_iterations}")
        self.name, self.n_power_iterations, self.dim, self.eps = name, n_power_iterations, dim, eps

    def compute_weight(self, module: nn.Cell, do_power_iteration: bool = False) -> Tensor:
        u, v, weight = [getattr(module, self.name + suffix) for suffix in self.suffixes]
        steps = self.n_power_iterations if do_power_iteration else 0
        return weight / _largest_singular_value(_weight_matrix(weight, self.dim), u, v, steps, self.eps)

    def _weight_for_call(self, module: nn.Cell) -> Tensor:
        return self.compute_weight(module, module.training)

    @staticmethod
    def apply(module: nn.Cell, name: str, n_power_iterations: int, dim: int, eps: float) -> SpectralNorm:
        hook = SpectralNorm(name, n_power_iterations, dim, eps)
        weight = hook._take_weight(module)
        module.training = _is_training(module)
        setattr(module, name + "_orig", weight)
        setattr(module, name, weight.data)  # So that initialising it reaches the parameter.
        for suffix, size in zip(("_u", "_v"), _weight_matrix(weight, dim).shape):
            module.register_buffer(name + suffix, _random_direction(size, weight, eps))
        return hook


def weight_norm(module: nn.Cell, name: str = "weight", dim: int | None = 0) -> nn.Cell:
    """MindSpore has no weight normalisation."""
    WeightNorm.apply(module, name, dim)
    return module


def remove_weight_norm(module: nn.Cell, name: str = "weight") -> nn.Cell:
    """MindSpore has no weight normalisation."""
    return WeightNorm._remove_from(module, name)


def spectral_norm(
    module: nn.Cell,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> nn.Cell:
    """MindSpore has no spectral normalisation."""
    SpectralNorm.apply(module, name, n_power_iterations, _output_axis(module, dim), eps)
    return module


def remove_spectral_norm(module: nn.Cell, name: str = "weight") -> nn.Cell:
    """MindSpore has no spectral normalisation."""
    return SpectralNorm._remove_from(module, name)


class _WeightNorm(Layer):
    def __init__(self, dim: int | None) -> None:
        super().__init__()
        self.dim = -1 if dim is None else dim

    def construct(self, weight_g: Tensor, weight_v: Tensor) -> Tensor:
        return weight_from_norm(weight_v, weight_g, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return norm_except_dim(weight, 2, self.dim), weight.data


class _SpectralNorm(Layer):
    def __init__(self, weight: Tensor, n_power_iterations: int, dim: int, eps: float) -> None:
        super().__init__()
        self.n_power_iterations, self.dim, self.eps = n_power_iterations, dim % weight.ndim, eps
        if weight.ndim > 1:
            matrix = _weight_matrix(weight, self.dim)
            self.register_buffer("_u", _random_direction(matrix.shape[0], weight, eps))
            self.register_buffer("_v", _random_direction(matrix.shape[1], weight, eps))
            _largest_singular_value(matrix.T, self._v, self._u, 15, eps)

    def construct(self, weight: Tensor) -> Tensor:
        if weight.ndim == 1:
            return _unit(weight, self.eps)
        steps = self.n_power_iterations if self.training else 0
        # Transposed, because this form updates `u` first and the hook updates `v` first.
        return weight / _largest_singular_value(
            _weight_matrix(weight, self.dim).T, self._v, self._u, steps, self.eps
        )


def parametrized_weight_norm(module: nn.Cell, name: str = "weight", dim: int | None = 0) -> nn.Cell:
    """MindSpore has no weight normalisation."""

    def accept_old_keys(_: nn.Cell, state: dict[str, Tensor], prefix: str, *rest: Any) -> None:
        for index, suffix in enumerate(WeightNorm.suffixes):
            if prefix + name + suffix in state:
                state[f"{prefix}parametrizations.{name}.original{index}"] = state.pop(prefix + name + suffix)

    register_parametrization(module, name, _WeightNorm(dim), unsafe=True)
    module.register_load_state_dict_pre_hook(accept_old_keys)
    return module


def parametrized_spectral_norm(
    module: nn.Cell,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> nn.Cell:
    """MindSpore has no spectral normalisation."""
    norm = _SpectralNorm(getattr(module, name), n_power_iterations, _output_axis(module, dim), eps)
    return register_parametrization(module, name, norm)
